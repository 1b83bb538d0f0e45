import haiku as hk
import jax
import jax.numpy as jnp

import tasks

net = hk.without_apply_rng(hk.transform(lambda context: hk.Conv1D(1, 3)(context)))


def loss(params, task):
    return jnp.mean((net.apply(params, task["context"]) - task["target"]) ** 2)


train_tasks = [tasks.make_task(seed) for seed in range(8)]
params = net.init(jax.random.key(0), train_tasks[0]["context"])
for start in range(0, 8, 4):
    print(loss(params, tasks.collate(train_tasks[start : start + 4])))
