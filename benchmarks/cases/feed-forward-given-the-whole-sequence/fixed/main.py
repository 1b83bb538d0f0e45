import equinox as eqx
import jax

from layers import Block, FeedForward

key = jax.random.key(0)
block = Block(eqx.nn.RMSNorm(16), FeedForward(16, 40, key))
hidden_states = jax.random.normal(key, (2, 9, 16))
print(jax.vmap(block)(hidden_states).shape)
