import flax.linen as nn
import jax
import jax.numpy as jnp


class Ensemble(nn.Module):
    count: int

    @nn.compact
    def __call__(self, obs):
        init = nn.initializers.normal(0.1)
        kernel = self.param("kernel", init, (self.count, obs.shape[-1]))
        return jnp.einsum("ed,bd->eb", kernel, obs)


def subsample(key, params, wanted, available):
    chosen = jax.random.choice(key, available, (wanted,), replace=False)
    return jax.tree.map(lambda leaf: leaf[chosen], params)
