def model_config():
    return {"num_models": 8, "nodes": 12}


def experiment_config():
    return {"num_models": 8, "chain_length": 3}
