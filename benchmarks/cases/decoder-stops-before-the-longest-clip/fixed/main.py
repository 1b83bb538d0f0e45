import jax
import jax.numpy as jnp
import numpy as np

from hparams import HParams

hp = HParams()


def decode(weights, targets):
    steps = min(targets.shape[1] // hp.outputs_per_step, hp.max_iters)

    def step(frame, _):
        frames = jnp.tanh(frame @ weights)
        return frames[:, -hp.mels :], frames

    _, out = jax.lax.scan(step, targets[:, 0], None, length=steps)
    return out.swapaxes(0, 1).reshape(len(targets), -1, hp.mels)


def loss(weights, targets):
    return jnp.abs(targets - decode(weights, targets)).mean()


weights = jnp.ones((hp.mels, hp.mels * hp.outputs_per_step)) / 10
rng = np.random.default_rng(0)
for frames in (20, 25, 45):
    print(loss(weights, rng.normal(size=(3, frames, hp.mels)).astype(np.float32)))
