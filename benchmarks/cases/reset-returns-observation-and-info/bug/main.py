import jax
import jax.numpy as jnp

from portfolio import Portfolio


def act(weights, obs):
    return jax.nn.softmax(obs.reshape(-1) @ weights)


def run(env, weights):
    obs = env.reset()
    return act(weights, obs)


print(run(Portfolio(instruments=7, window=3), jnp.ones((7 * 3 * 5, 8))))
