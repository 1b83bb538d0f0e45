import equinox as eqx
import jax
import jax.numpy as jnp

import towers

CONFIG = {"image_encoder": "clip-huge", "cross_attention_dim": 12}


def condition(config, image):
    encoder = towers.image_encoder(config["image_encoder"])
    to_key = eqx.nn.Linear(config["cross_attention_dim"], 5, key=jax.random.key(1))
    return to_key(encoder(image.ravel()))


print(condition(CONFIG, jnp.ones((3, 3, 3))).shape)
