import jax.numpy as jnp


def from_torch(width):
    layer = {"input_layernorm": jnp.ones(width), "mlp": jnp.ones((width, width))}
    return {"h": layer}
