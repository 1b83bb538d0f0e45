import jax
import jax.numpy as jnp

BATCH, REPLICAS, UNITS = 12, 2, 5


def unroll(weights, frames, state):
    def step(state, frame):
        gate = jax.nn.sigmoid(frame @ weights)
        return gate * state + (1 - gate), None

    return jax.lax.scan(step, state, frames.swapaxes(0, 1))[0]


def replica_loss(weights, frames):
    state = jnp.zeros((len(frames), UNITS))
    return jnp.square(unroll(weights, frames, state)).mean()


def loss(weights, frames):
    shards = jnp.split(frames, REPLICAS)
    return sum(replica_loss(weights, shard) for shard in shards) / REPLICAS


frames = jax.random.normal(jax.random.key(0), (BATCH, 4, 7))
print(jax.grad(loss)(jnp.ones((7, UNITS)), frames).shape)
