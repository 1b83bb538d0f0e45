import flax
import flax.linen as nn
import jax
import jax.numpy as jnp


class Encoder(nn.Module):
    @nn.compact
    def __call__(self, x):
        return nn.Dense(4)(nn.LayerNorm()(x))


def split_variables(model, example):
    variables = model.init(jax.random.key(0), example)
    others, params = variables.pop("params")
    return params, others


def count(params):
    return sum(leaf.size for layer in params.values() for leaf in layer.values())


params, others = split_variables(Encoder(), jnp.ones((2, 6)))
print(count(params))
