import jax.numpy as jnp


class PositionalEncoding:
    def __init__(self, width, max_len=50):
        angles = jnp.arange(max_len)[:, None] / 100 ** (jnp.arange(width) / width)
        self.table = jnp.sin(angles)

    def __call__(self, x):
        positions = jnp.expand_dims(self.table[: len(x)], 1)
        return x + positions
