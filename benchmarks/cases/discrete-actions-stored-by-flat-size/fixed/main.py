import jax
import jax.numpy as jnp
import numpy as np

from replay import Replay

ACTIONS = 3

replay = Replay(20, 4, ACTIONS)
for index in range(20):
    replay.store(index, np.ones(4), index % ACTIONS)


def chosen_q(weights, obs, action):
    return jnp.sum((obs @ weights) * jax.nn.one_hot(action, ACTIONS), axis=-1)


print(chosen_q(jnp.ones((4, ACTIONS)), *replay.sample(8)))
