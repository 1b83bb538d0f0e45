import jax

import bootstrap

SAMPLES = 50

data = jax.random.normal(jax.random.key(0), (14,))
print(bootstrap.standard_error(jax.random.key(1), data, SAMPLES))
