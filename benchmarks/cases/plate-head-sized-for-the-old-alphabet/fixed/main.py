import jax
import jax.numpy as jnp
import numpy as np

import plates


def init(key, features):
    outputs = 1 + plates.LENGTH * len(plates.CHARS)
    return jax.random.normal(key, (features, outputs))


def loss(weights, features, labels):
    return jnp.mean((features @ weights - labels) ** 2)


labels = np.stack([plates.encode(code) for code in ("A12", "9BC")])
print(loss(init(jax.random.key(0), 8), jnp.ones((2, 8)), labels))
