import argparse

import jax.numpy as jnp
from flax import nnx

import data


class ImageEncoder(nnx.Module):
    def __init__(self, img_dim, embed_size, rngs):
        self.fc = nnx.Linear(img_dim, embed_size, rngs=rngs)

    def __call__(self, regions):
        features = self.fc(regions)
        return features / jnp.linalg.norm(features, axis=-1, keepdims=True)


parser = argparse.ArgumentParser()
parser.add_argument("--img-dim", type=int, default=20)
parser.add_argument("--embed-size", type=int, default=12)
opt = parser.parse_args()

encoder = ImageEncoder(opt.img_dim, opt.embed_size, nnx.Rngs(0))
print(encoder(data.precomputed_regions(8)).shape)
