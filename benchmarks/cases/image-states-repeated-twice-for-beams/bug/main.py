import jax.numpy as jnp

import search


def generate(table, image_states, beams):
    image_states = jnp.repeat(image_states, beams, axis=0)
    prompt = jnp.array([[1, 4, 2, 7]])
    return search.first_step(table, prompt, image_states, beams)


print(generate(jnp.ones((10, 6)), jnp.ones((1, 5, 6)), beams=3).shape)
