import jax

import lgssm

TRIALS, STEPS, CHANNELS = 5, 30, 3

recordings = jax.random.normal(jax.random.key(0), (TRIALS, STEPS, CHANNELS))
print(lgssm.fit(recordings))
