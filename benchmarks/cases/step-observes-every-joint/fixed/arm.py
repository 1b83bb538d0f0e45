import numpy as np

ARM_JOINTS, ALL_JOINTS = 6, 17


class Arm:
    observation_size = 3 * ARM_JOINTS + 2

    def _observe(self, joints):
        return np.concatenate([np.zeros(3 * joints), np.ones(2)])

    def reset(self):
        return self._observe(ARM_JOINTS)

    def step(self, action):
        return self._observe(ARM_JOINTS), 0.0
