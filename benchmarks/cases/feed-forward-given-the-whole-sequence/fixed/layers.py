import equinox as eqx
import jax


class FeedForward(eqx.Module):
    up: eqx.nn.Linear
    down: eqx.nn.Linear

    def __init__(self, dim, hidden, key):
        first, second = jax.random.split(key)
        self.up = eqx.nn.Linear(dim, hidden, use_bias=False, key=first)
        self.down = eqx.nn.Linear(hidden, dim, use_bias=False, key=second)

    def __call__(self, x):
        return self.down(jax.nn.silu(self.up(x)))


class Block(eqx.Module):
    norm: eqx.nn.RMSNorm
    feed_forward: FeedForward

    def __call__(self, x):
        h = jax.vmap(self.norm)(x)
        return x + jax.vmap(self.feed_forward)(h)
