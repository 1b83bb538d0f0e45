import jax.numpy as jnp
import numpy as np

import series

DAYS = 60

readings = np.random.default_rng(0).normal(size=(DAYS, 3))
calendar = np.eye(7)[np.arange(DAYS) % 7]
differenced, external = series.split(readings, calendar)
inputs = jnp.concatenate([differenced, external], axis=1)
print(jnp.linalg.lstsq(inputs[:-1], differenced[1:])[0].shape)
