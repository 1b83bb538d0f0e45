import jax
import jax.numpy as jnp


def first_step(table, prompt, states, beams):
    prompt = jnp.repeat(prompt, beams, axis=0)
    states = jnp.repeat(states, beams, axis=0)
    scores = jnp.matmul(table[prompt], states.swapaxes(1, 2))
    return jax.nn.softmax(scores) @ states
