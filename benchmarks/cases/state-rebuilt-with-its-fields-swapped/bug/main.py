from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp

model = nn.BatchNorm(use_running_average=False)


class State(NamedTuple):
    params: Any
    batch_stats: Any
    rng: Any


def with_new_key(state):
    return State(state.params, jax.random.fold_in(state.rng, 1), state.batch_stats)


def smooth(old, new):
    return jax.tree.map(lambda a, b: 0.9 * a + 0.1 * b, new, old)


images = jnp.ones((4, 3))
variables = model.init(jax.random.key(0), images)
state = with_new_key(State(variables["params"], variables["batch_stats"], jax.random.key(1)))
_, updated = model.apply(variables, images, mutable=["batch_stats"])
print(smooth(state.batch_stats, updated["batch_stats"]))
