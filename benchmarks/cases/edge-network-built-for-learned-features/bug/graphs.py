import numpy as np

GEOMETRY, LEARNED = 6, 10


def cell_features(cells, with_embedding):
    rng = np.random.default_rng(0)
    columns = [rng.random((cells, GEOMETRY))]
    if with_embedding:
        columns.append(rng.random((cells, LEARNED)))
    return np.concatenate(columns, axis=1).astype(np.float32)


def edges(features):
    return np.abs(features[1:] - features[:-1])
