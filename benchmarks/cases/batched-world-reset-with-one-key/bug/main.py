import jax
import jax.numpy as jnp

from grid import GridWorlds


def run_block(worlds, key):
    positions = worlds.reset(key)
    return positions.mean()


AGENTS = 20
worlds = GridWorlds(jnp.zeros((AGENTS, 49)))
key = jax.random.PRNGKey(0)
for block in range(2):
    key, block_key = jax.random.split(key)
    print(run_block(worlds, block_key))
