import jax
import numpy as np

from ensemble import Ensemble, subsample

NUM_QS, NUM_MIN_QS = 10, 2

obs = np.random.default_rng(0).normal(size=(6, 7)).astype(np.float32)
critic = Ensemble(NUM_QS)
target_critic = Ensemble(NUM_MIN_QS)
params = critic.init(jax.random.key(0), obs)


@jax.jit
def td_error(params, key, obs):
    target_params = subsample(key, params, NUM_MIN_QS, NUM_QS)
    next_q = target_critic.apply(target_params, obs).min(axis=0)
    return ((critic.apply(params, obs) - next_q) ** 2).mean()


print(td_error(params, jax.random.key(1), obs))
