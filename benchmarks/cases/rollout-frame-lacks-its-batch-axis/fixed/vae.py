from flax import nnx


class Encoder(nnx.Module):
    def __init__(self, rngs):
        self.conv = nnx.Conv(3, 6, (4, 4), strides=2, padding="VALID", rngs=rngs)
        self.mu = nnx.Linear(5 * 5 * 6, 8, rngs=rngs)

    def __call__(self, frames):
        x = nnx.relu(self.conv(frames))
        x = x.reshape(x.shape[0], -1)
        return self.mu(x)
