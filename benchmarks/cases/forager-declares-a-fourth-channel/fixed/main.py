import haiku as hk
import jax
import jax.numpy as jnp

from forager import Forager


@hk.without_apply_rng
@hk.transform
def values(x):
    phi = jax.nn.relu(hk.Conv2D(6, 3, name="phi")(x))
    return hk.Linear(5)(phi.reshape(len(phi), -1))


problem = Forager(aperture=7)
params = values.init(jax.random.key(0), jnp.zeros((1, *problem.observations)))
print(values.apply(params, problem.start()[None]).argmax())
