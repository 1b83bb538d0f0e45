import jax
import jax.numpy as jnp


def energy(state, joints):
    position, velocity = jnp.split(state, [joints])
    return jnp.sum(position**2) + 0.5 * jnp.sum(velocity**2)


def rollout(state, joints):
    force = jax.jit(jax.grad(energy), static_argnums=1)
    for _ in range(3):
        state = state - 0.1 * force(state, joints)
    return state


print(rollout(jnp.ones(7), 4))
