import jax.numpy as jnp
import numpy as np

from arm import Arm

env = Arm()
buffer = np.zeros((4, env.observation_size), np.float32)
buffer[0] = env.reset()
for t in range(1, 4):
    obs, reward = env.step(jnp.tanh(buffer[t - 1, :3]))
    buffer[t] = obs
print(jnp.mean(buffer))
