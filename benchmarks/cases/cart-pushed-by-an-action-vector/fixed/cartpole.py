import jax.numpy as jnp


def step(state, action):
    x, x_dot, theta, theta_dot = state
    force = 10.0 * (2 * action - 1)
    x_dot_next = x_dot + 0.02 * force
    theta_dot_next = theta_dot + 0.02 * (9.8 * jnp.sin(theta) - force)
    return observe((x + 0.02 * x_dot, x_dot_next, theta + 0.02 * theta_dot, theta_dot_next))


def observe(state):
    return jnp.stack(state)
