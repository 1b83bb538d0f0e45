import jax
import jax.numpy as jnp

from windows import context_window

photo = jax.random.uniform(jax.random.key(0), (30, 30, 3))
garment = jax.random.uniform(jax.random.key(1), (30, 30, 3))

left = context_window(photo, patch_type="3:4")
right = context_window(garment, patch_type="1:1")
print(jnp.concatenate([left, right], axis=1).shape)
