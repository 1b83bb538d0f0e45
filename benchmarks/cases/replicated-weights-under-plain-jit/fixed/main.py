import flax.linen as nn
import jax
import jax.numpy as jnp
from flax import jax_utils


class PromptEncoder(nn.Module):
    @nn.compact
    def __call__(self, tokens):
        return nn.Dense(6)(nn.Embed(50, 12)(tokens).mean(axis=1))


def load_model():
    model = PromptEncoder()
    params = model.init(jax.random.key(0), jnp.zeros((1, 9), jnp.int32))
    return model, params


def main():
    model, params = load_model()
    encode = jax.jit(model.apply)
    prompts = jnp.arange(27).reshape(3, 9)
    print(encode(params, prompts).shape)


main()
