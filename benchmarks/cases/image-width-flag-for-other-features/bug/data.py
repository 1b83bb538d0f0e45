import numpy as np


def precomputed_regions(count):
    return np.random.default_rng(0).random((count, 6, 20), dtype=np.float32)
