import jax
import jax.numpy as jnp

GENES, WIDTH = 15, 4


def effects(params, cells):
    genes = jnp.tile(params["embedding"], (cells, 1))
    hidden = jax.nn.relu(genes @ params["mix"])
    return hidden.sum(axis=-1).reshape(cells, GENES)


def predict(params, baseline):
    return effects(params, len(baseline)) + baseline


params = {"embedding": jnp.ones((GENES, WIDTH)), "mix": jnp.eye(WIDTH)}
baseline = jax.random.normal(jax.random.key(0), (6, GENES))
print(predict(params, baseline).shape)
