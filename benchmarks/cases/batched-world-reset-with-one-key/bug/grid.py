import equinox as eqx
import jax


class GridWorlds(eqx.Module):
    prior: jax.Array

    @jax.vmap
    def reset(self, key):
        return jax.random.categorical(key, self.prior)
