import jax
import jax.numpy as jnp


def leapfrog(log_density, position, key):
    momentum = jax.random.normal(key, position.shape)
    momentum += 0.05 * jax.grad(log_density)(position)
    return position + 0.1 * momentum


def step(log_density, position, key):
    proposal = leapfrog(log_density, position, key)
    accept = log_density(proposal) > log_density(position) + jnp.log(0.5)
    return jax.lax.cond(accept, lambda: proposal, lambda: position)
