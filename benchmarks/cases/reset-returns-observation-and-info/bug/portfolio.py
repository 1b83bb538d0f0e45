import numpy as np


class Portfolio:
    def __init__(self, instruments, window):
        self.history = np.ones((instruments, 40, 5), np.float32)
        self.window = window

    def reset(self):
        observation = self.history[:, : self.window]
        return observation, {"cash": 1.0}
