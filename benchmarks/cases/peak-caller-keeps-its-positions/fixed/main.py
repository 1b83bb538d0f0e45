import haiku as hk
import jax
import numpy as np

import blocks

TRACKS = 10

net = hk.without_apply_rng(hk.transform(lambda x: blocks.head(blocks.trunk(x), TRACKS)))
rng = np.random.default_rng(0)
sequences = np.eye(4, dtype=np.float32)[rng.integers(0, 4, (6, 63))]
peaks = rng.integers(0, 2, (6, 1, TRACKS)).astype(np.float32)


def loss(params):
    logits = net.apply(params, sequences).reshape(-1, TRACKS)
    labels = peaks.reshape(-1, TRACKS)
    return (jax.nn.softplus(logits) - logits * labels).mean()


print(loss(net.init(jax.random.key(0), sequences)))
