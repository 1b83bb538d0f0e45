import jax.numpy as jnp
from flax import nnx

CHANNELS = {"resnet18": 8, "resnet50": 32}


class Scenes(nnx.Module):
    def __init__(self, arch, rngs):
        self.conv = nnx.Conv(3, CHANNELS[arch], (3, 3), rngs=rngs)
        self.classifier = nnx.Linear(CHANNELS[arch], 5, rngs=rngs)


def pooled(maps):
    return maps.mean(axis=(1, 2))


def discriminative_map(model, images):
    maps = nnx.relu(model.conv(images))
    best = model.classifier(pooled(maps)).argmax(-1)
    return jnp.einsum("bhwc,cb->bhw", maps, model.classifier.kernel[:, best])


model = Scenes("resnet50", nnx.Rngs(0))
print(discriminative_map(model, jnp.ones((6, 10, 10, 3))).shape)
