import jax
import jax.numpy as jnp

import sampler

FLOAT_X = "float32"


def initial_point(size):
    return jnp.zeros(size).astype(FLOAT_X)


print(sampler.step(lambda x: -jnp.sum(x**2), initial_point(6), jax.random.key(0)))
