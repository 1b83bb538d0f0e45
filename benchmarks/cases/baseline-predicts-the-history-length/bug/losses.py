def field_loss(outputs, targets):
    assert outputs.shape == targets.shape, "outputs and targets differ in shape"
    return ((outputs - targets) ** 2).mean()
