import jax.numpy as jnp


def from_torch(width):
    layer = {"ln_attn": jnp.ones(width), "mlp": jnp.ones((width, width))}
    return {"h": layer}
