import equinox as eqx
import jax

PROJECTION = {"clip-large": 12, "clip-huge": 16}


def image_encoder(name):
    return eqx.nn.Linear(27, PROJECTION[name], key=jax.random.key(0))
