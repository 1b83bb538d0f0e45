import numpy as np

OBJECTS = ("wall", "flower", "thorns")


class Forager:
    def __init__(self, aperture):
        self.aperture = aperture
        self.observations = (aperture, aperture, 4)

    def start(self):
        return np.zeros((self.aperture, self.aperture, len(OBJECTS)), np.float32)
