import haiku as hk
import jax
import jax.numpy as jnp

import graphs

net = hk.without_apply_rng(hk.transform(lambda edges: hk.nets.MLP([8, 1])(edges)))
example = jnp.zeros((1, graphs.GEOMETRY + graphs.LEARNED))
params = net.init(jax.random.key(0), example)

features = graphs.cell_features(30, with_embedding=False)
print(net.apply(params, graphs.edges(features)).shape)
