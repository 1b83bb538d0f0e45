import jax
import jax.numpy as jnp

import model


def sample_guide(key, count):
    alpha, beta = jax.random.normal(key, (2, count))
    return {"alpha": 45 + alpha, "beta": 0.6 + 0.05 * beta}


draws = sample_guide(jax.random.key(0), 100)
heights = jnp.array([140.0, 160.0, 175.0])
weights = jax.vmap(model.predict, (0, None))(draws, heights)
print(weights.mean(axis=0))
