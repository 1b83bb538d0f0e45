import argparse

import jax.numpy as jnp
import numpy as np
from flax import nnx


class Forecaster(nnx.Module):
    def __init__(self, args, rngs):
        self.encode = nnx.Linear(args.seq_len, 16, rngs=rngs)
        self.backcast = nnx.Linear(16, args.max_backcast_len, rngs=rngs)
        self.forecast = nnx.Linear(16, args.pred_len, rngs=rngs)

    def __call__(self, history):
        h = nnx.gelu(self.encode(history))
        rebuilt = self.backcast(h)[:, : history.shape[1]]
        return jnp.concatenate([rebuilt, self.forecast(h)], axis=1)


parser = argparse.ArgumentParser()
parser.add_argument("--seq-len", type=int, default=36)
parser.add_argument("--pred-len", type=int, default=6)
parser.add_argument("--max-backcast-len", type=int, default=48)
args = parser.parse_args()

series = np.random.default_rng(0).normal(size=(5, args.seq_len + args.pred_len))
model = Forecaster(args, nnx.Rngs(0))
outputs = model(series[:, : args.seq_len])
print(jnp.mean((outputs - series) ** 2))
