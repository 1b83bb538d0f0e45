import math

import jax.numpy as jnp
import numpy as np


class Replay:
    def __init__(self, capacity, action_shape):
        self.actions = np.zeros((capacity, math.prod(action_shape)), np.float32)
        self.cursor = 0

    def add(self, action):
        self.actions[self.cursor] = action
        self.cursor += 1


def collect(replay, action_shape, steps):
    for step in range(steps):
        replay.add(np.ones(action_shape).ravel())
    blank = np.zeros(sum(action_shape))
    replay.add(blank)


ACTION_SHAPE = (1, 4)
replay = Replay(10, ACTION_SHAPE)
collect(replay, ACTION_SHAPE, 3)
print(jnp.mean(replay.actions))
