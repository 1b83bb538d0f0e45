import argparse

import jax

from vision import VisionWrapper


def train(env, num_envs, key):
    state = jax.jit(env.reset)(jax.random.split(key, num_envs))
    return state.mean()


parser = argparse.ArgumentParser()
parser.add_argument("--num-envs", type=int, default=24)
args = parser.parse_args()

env = VisionWrapper(jax.random.key(0), args.num_envs)
print(train(env, args.num_envs, jax.random.key(1)))
