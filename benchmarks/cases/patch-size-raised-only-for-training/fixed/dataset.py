import numpy as np


def cut(image, patch_size=8):
    rows = range(0, len(image), patch_size)
    return [image[r : r + patch_size, c : c + patch_size] for r in rows for c in rows]


def generator(patches, patch_size):
    for patch in patches:
        yield np.reshape(patch, (patch_size, patch_size, 1))
