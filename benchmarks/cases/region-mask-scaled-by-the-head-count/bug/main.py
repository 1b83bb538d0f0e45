import math

import jax
import jax.numpy as jnp

HEADS = 4


def attend(hidden, region):
    batch, tokens, width = hidden.shape
    query = hidden.reshape(batch, tokens, HEADS, width // HEADS).swapaxes(1, 2)
    weights = jax.nn.softmax(query @ query.swapaxes(-1, -2))
    out = (weights @ query).swapaxes(1, 2).reshape(batch, tokens, width)
    side = math.isqrt(query.shape[1])
    mask = jax.image.resize(region, (side, side), "nearest").reshape(1, -1, 1)
    return out * mask


hidden = jax.random.normal(jax.random.key(0), (2, 36, 12))
print(attend(hidden, jnp.ones((24, 24))).shape)
