import haiku as hk
import jax


def trunk(sequence):
    x = sequence
    for filters in (8, 12):
        x = jax.nn.gelu(hk.Conv1D(filters, 5)(x))
        x = hk.max_pool(x, (1, 3, 1), (1, 3, 1), "VALID")
    return x


def head(features, tracks):
    return hk.Linear(tracks)(features)
