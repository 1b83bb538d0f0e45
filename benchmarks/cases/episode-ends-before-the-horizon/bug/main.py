import jax.numpy as jnp
import numpy as np

import rollouts

HORIZON = 12

buffer = np.empty((3, HORIZON, 10))
for index in range(3):
    buffer[index] = rollouts.episode(HORIZON)
print(jnp.mean(buffer))
