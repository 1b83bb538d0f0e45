import flax.linen as nn
import jax
import numpy as np

from losses import field_loss

COMPONENTS = 3


class ResNet(nn.Module):
    time_history: int
    time_future: int

    @nn.compact
    def __call__(self, fields):
        x = nn.gelu(nn.Conv(13, (3, 3))(fields))
        out_channels = self.time_future * COMPONENTS
        return nn.Conv(out_channels, (1, 1))(x)


def simulate(steps):
    return np.random.default_rng(steps).normal(size=(2, 6, 6, steps * COMPONENTS))


model = ResNet(time_history=4, time_future=5)
inputs, targets = simulate(model.time_history), simulate(model.time_future)
params = model.init(jax.random.key(0), inputs)
print(field_loss(model.apply(params, inputs), targets))
