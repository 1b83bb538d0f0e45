import jax
import jax.numpy as jnp

from batcher import collate


def pool(table, probe, tokens, mask):
    states = table[tokens]
    scores = jnp.where(mask, -1e9, states @ probe)
    return jnp.einsum("bt,btd->bd", jax.nn.softmax(scores), states)


pairs = [([1, 2, 3, 4], [5, 6, 7]), ([2, 3], [8, 9, 1, 2]), ([4, 4, 5], [6])]
print(pool(jnp.ones((10, 5)), jnp.ones(5), *collate(pairs)).shape)
