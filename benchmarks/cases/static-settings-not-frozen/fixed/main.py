import functools

import jax
import jax.numpy as jnp

import settings


@functools.partial(jax.jit, static_argnums=1)
def smooth(signal, config):
    for _ in range(config.passes):
        signal = signal + config.strength * (jnp.roll(signal, 1) - signal)
    return signal


def evaluate():
    config = settings.for_evaluation()
    return smooth(jnp.arange(9.0), config)


print(evaluate())
