import jax
import jax.numpy as jnp

import compress


def decode_step(query, keys, mask):
    scores = jnp.where(mask, keys @ query, -jnp.inf)
    return jax.nn.softmax(scores) @ keys


prompt_keys = jax.random.normal(jax.random.key(0), (21, 8))
prompt_mask = prompt_keys[:, 0] > -2
keys, mask = compress.snap(prompt_keys, prompt_mask, capacity=9)
print(decode_step(jnp.ones(8), keys, mask).shape)
