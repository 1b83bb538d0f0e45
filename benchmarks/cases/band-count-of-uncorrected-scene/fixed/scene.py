import numpy as np

BANDS = 20
WATER_BANDS = [10, 15]


def load():
    cube = np.random.default_rng(0).random((22, 9, 9), dtype=np.float32)
    return np.delete(cube, WATER_BANDS, axis=0)


def patches(cube, size):
    corners = [(row, column) for row in (0, 3, 6) for column in (0, 3)]
    return np.stack([cube[:, r : r + size, c : c + size] for r, c in corners])
