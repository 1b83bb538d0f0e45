import jax.numpy as jnp
import numpy as np
from jax.scipy.stats import multivariate_normal


def observed(y):
    mask = ~jnp.isnan(y).any(axis=-1)
    return jnp.nan_to_num(y), mask


def log_likelihood(mean, y):
    filled, mask = observed(y)
    log_prob = multivariate_normal.logpdf(filled, mean, jnp.eye(len(mean)))
    return jnp.where(mask, log_prob, 0.0).sum()


y = np.random.default_rng(0).normal(size=(12, 10, 5))
y[3, 2, 1] = np.nan
print(log_likelihood(jnp.zeros(5), y))
