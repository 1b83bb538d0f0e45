import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

LENGTHS = [8, 5, 6]


class Agent(nn.Module):
    @nn.compact
    def __call__(self, instruction, memory):
        mask = (instruction != 0).astype(jnp.float32)[:, : max(LENGTHS)]
        states = nn.Dense(7)(nn.Embed(20, 4)(instruction))
        states = states[:, : max(LENGTHS)]
        keys = nn.Dense(7)(memory)
        scores = (keys[:, None] * states).sum(2) + 1000 * mask
        return jnp.einsum("bl,bld->bd", nn.softmax(scores), states)


instruction = np.zeros((3, 9), np.int32)
for row, length in enumerate(LENGTHS):
    instruction[row, :length] = 1 + row
print(Agent().init_with_output(jax.random.key(0), instruction, jnp.ones((3, 12)))[0].shape)
