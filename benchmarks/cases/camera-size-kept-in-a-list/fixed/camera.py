import functools

import jax
import jax.numpy as jnp


def intrinsics():
    return {"size": (6, 8), "focal": 2.0}


@functools.partial(jax.jit, static_argnums=0)
def depth_image(size, focal, distance):
    return jnp.full(size, distance / focal)
