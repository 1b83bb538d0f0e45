import numpy as np

NOTES, WINDOW = 11, 7


def spectrogram_windows(count, bin_multiple):
    bins = NOTES * bin_multiple
    return np.random.default_rng(0).random((count, WINDOW, bins), dtype=np.float32).ravel()


def read(raw, args):
    bins = NOTES * args["octaves"]
    return raw.reshape(-1, WINDOW, bins)
