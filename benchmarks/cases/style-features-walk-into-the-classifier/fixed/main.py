import jax.numpy as jnp
from flax import nnx


class VGG(nnx.Module):
    def __init__(self, rngs):
        self.features = nnx.Conv(3, 4, (3, 3), strides=2, rngs=rngs)
        self.classifier = nnx.Linear(5 * 5 * 4, 10, rngs=rngs)


def maps_of(model, image):
    maps = nnx.relu(model.features(image))
    return maps.reshape(len(maps), -1)


def content_code(model, image):
    return model.classifier(maps_of(model, image))


print(content_code(VGG(nnx.Rngs(0)), jnp.ones((1, 10, 10, 3))).shape)
