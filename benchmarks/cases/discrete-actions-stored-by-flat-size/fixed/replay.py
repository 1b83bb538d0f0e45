import numpy as np


class Replay:
    def __init__(self, size, obs_dim, action_count):
        self.obs = np.zeros((size, obs_dim), np.float32)
        self.action = np.zeros(size, np.int32)

    def store(self, index, obs, action):
        self.obs[index], self.action[index] = obs, action

    def sample(self, count):
        rows = np.arange(count)
        return self.obs[rows], self.action[rows]
