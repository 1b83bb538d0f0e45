import numpy as np

CHARS = "0123456789ABCD"
LENGTH = 3


def encode(code):
    table = np.eye(len(CHARS), dtype=np.float32)
    return np.concatenate([[1.0], table[[CHARS.index(c) for c in code]].ravel()])
