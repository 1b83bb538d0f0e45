import jax
import jax.numpy as jnp

import cartpole


def select_action(weights, obs, key):
    logits = obs @ weights
    return jax.random.categorical(key, logits)


def act(weights, obs, key):
    action = select_action(weights, obs, key)
    return cartpole.step(obs, action)


keys = jax.random.split(jax.random.key(0), 6)
print(jax.vmap(act, (None, 0, 0))(jnp.ones((4, 2)), jnp.zeros((6, 4)), keys).shape)
