import jax
import jax.numpy as jnp

import convert


def dtypes():
    return {"h": {"input_layernorm": "float32", "mlp": "bfloat16"}}


def prepare(params):
    return jax.tree.map(lambda dtype, leaf: leaf.astype(dtype), dtypes(), params)


pretrained = convert.from_torch(6)
print(jax.tree.map(jnp.shape, prepare(pretrained)))
