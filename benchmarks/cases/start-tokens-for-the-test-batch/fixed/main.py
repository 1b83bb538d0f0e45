import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

import config


class Summariser(nn.Module):
    @nn.compact
    def __call__(self, source, previous):
        embed = nn.Embed(30, 10)
        context = embed(source).mean(axis=1)
        return nn.Dense(30)(jnp.concatenate([context, embed(previous)], axis=-1))


def articles(count):
    return np.random.default_rng(0).integers(2, 30, (count, 11))


def first_word(params, source):
    start = jnp.full((len(source),), config.bos)
    return model.apply(params, source, start).argmax(-1)


model = Summariser()
example = articles(config.train_batch_size)
params = model.init(jax.random.key(0), example, example[:, 0])
print(first_word(params, articles(config.eval_batch_size)))
