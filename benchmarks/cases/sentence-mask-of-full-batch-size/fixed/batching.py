import numpy as np


def batches(sentences, lengths, batch_size):
    for start in range(0, len(sentences), batch_size):
        tokens = sentences[start : start + batch_size]
        mask = np.zeros(tokens.shape, np.float32)
        for row, length in enumerate(lengths[start : start + batch_size]):
            mask[row, :length] = 1
        yield tokens, mask
