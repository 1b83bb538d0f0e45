import jax
import jax.numpy as jnp

MAX_LEN, CHUNK, WIDTH = 12, 5, 8


def attend(chunk, cache, positions):
    keys = jnp.concatenate([cache, chunk])[-MAX_LEN:]
    content = chunk @ keys.T
    relative = chunk @ positions[: len(keys)].T
    return jax.nn.softmax(content + relative) @ keys, keys


positions = jax.random.normal(jax.random.key(0), (MAX_LEN, WIDTH))
cache = jnp.zeros((0, WIDTH))
for step in range(3):
    chunk = jax.random.normal(jax.random.key(step), (CHUNK, WIDTH))
    out, cache = attend(chunk, cache, positions)
    print(out.shape)
