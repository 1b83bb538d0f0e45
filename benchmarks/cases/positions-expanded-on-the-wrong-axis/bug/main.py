import jax

from encoding import PositionalEncoding

actions = jax.random.normal(jax.random.key(0), (4, 9, 16))
time_major = actions.swapaxes(0, 1)
print(PositionalEncoding(16)(time_major).shape)
