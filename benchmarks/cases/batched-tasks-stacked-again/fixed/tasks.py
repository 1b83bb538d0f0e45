import numpy as np


def make_task(seed):
    rng = np.random.default_rng(seed)
    context = rng.normal(size=(10, 2)).astype(np.float32)
    return {"context": context[None], "target": context[None, :, :1]}


def collate(tasks):
    return {name: np.concatenate([task[name] for task in tasks]) for name in tasks[0]}
