import argparse

import flax.linen as nn
import jax
import jax.numpy as jnp

MAP_SIDE = 7


class Backbone(nn.Module):
    @nn.compact
    def __call__(self, x):
        for width in (4, 6):
            x = nn.relu(nn.Conv(width, (3, 3), strides=2)(x))
        return x


def anomaly_map(features, bank):
    patches = features.reshape(-1, features.shape[-1])
    distances = jnp.linalg.norm(patches[:, None] - bank[None], axis=-1)
    return distances.min(axis=1).reshape(MAP_SIDE, MAP_SIDE)


parser = argparse.ArgumentParser()
parser.add_argument("--input-size", type=int, default=32)
args = parser.parse_args()

image = jax.random.uniform(jax.random.key(0), (1, args.input_size, args.input_size, 3))
features, _ = Backbone().init_with_output(jax.random.key(1), image)
print(anomaly_map(features, jnp.ones((11, 6))).shape)
