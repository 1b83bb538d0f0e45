import functools

import jax
import jax.numpy as jnp


def train_step(learning_rate_fn, weights, batch, step):
    grads = jax.grad(lambda w: jnp.mean((batch @ w) ** 2))(weights)
    return weights - learning_rate_fn(step) * grads


def make_step(decay):
    def learning_rate_fn(step):
        return 0.1 * decay**step

    bound = functools.partial(train_step, learning_rate_fn)
    return jax.jit(bound)


p_train_step = make_step(0.99)
weights = jnp.ones(5)
for step in range(3):
    weights = p_train_step(weights, jnp.ones((4, 5)), step)
print(weights)
