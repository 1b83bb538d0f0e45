import equinox as eqx
import jax
import jax.numpy as jnp


class Projection(eqx.Module):
    linear: eqx.nn.Linear

    def __call__(self, pixel):
        return jax.nn.gelu(self.linear(pixel))


def embed(model, images):
    pixels = images.reshape(len(images), -1, images.shape[-1])
    return jax.vmap(model)(pixels)


model = Projection(eqx.nn.Linear(5, 12, key=jax.random.key(0)))
print(embed(model, jnp.ones((3, 4, 4, 5))).shape)
