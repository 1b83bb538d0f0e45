import numpy as np
from flax import nnx

from vae import Encoder


def preprocess(frame):
    return frame.astype(np.float32) / 255


def rollout(encoder, steps):
    rng = np.random.default_rng(0)
    for _ in range(steps):
        frame = preprocess(rng.integers(0, 255, (12, 12, 3)))
        yield encoder(frame)


print([latent.shape for latent in rollout(Encoder(nnx.Rngs(0)), 2)])
