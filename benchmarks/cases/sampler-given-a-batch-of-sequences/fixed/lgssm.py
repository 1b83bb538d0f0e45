import jax
import jax.numpy as jnp


def sufficient_stats(emissions):
    past, future = emissions[:-1], emissions[1:]
    return past.T @ past, past.T @ future


def fit(emissions):
    gram, cross = (s.sum(0) for s in jax.vmap(sufficient_stats)(emissions))
    return jnp.linalg.solve(gram + jnp.eye(len(gram)), cross)
