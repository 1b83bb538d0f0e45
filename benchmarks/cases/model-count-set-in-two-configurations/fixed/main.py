import jax
import jax.numpy as jnp

import configs


def flip(key, spins, couplings):
    site = jax.random.randint(key, (), 0, len(spins))
    return spins.at[site].set(jnp.sign(couplings[site] @ spins + 0.1))


def load_instances(config):
    shape = (config["num_models"], config["nodes"], config["nodes"])
    return jax.random.normal(jax.random.key(0), shape)


def anneal(experiment, couplings):
    spins = jnp.ones((experiment["num_models"], couplings.shape[-1]))
    for step in range(experiment["chain_length"]):
        keys = jax.random.split(jax.random.key(step), experiment["num_models"])
        spins = jax.vmap(flip)(keys, spins, couplings)
    return spins


print(anneal(configs.experiment_config(), load_instances(configs.model_config())).shape)
