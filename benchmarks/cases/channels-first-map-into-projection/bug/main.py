import jax
from flax import nnx


class Deformable(nnx.Module):
    def __init__(self, channels, rngs):
        self.input_proj = nnx.Linear(channels, channels, rngs=rngs)

    def __call__(self, x):
        return x + self.input_proj(x)


def backbone(images, kernel):
    maps = jax.lax.conv(images, kernel, (2, 2), "SAME")
    return jax.nn.relu(maps)


key = jax.random.key(0)
images = jax.random.normal(key, (2, 3, 14, 14))
features = backbone(images, jax.random.normal(key, (16, 3, 3, 3)))
print(Deformable(16, nnx.Rngs(0))(features).shape)
