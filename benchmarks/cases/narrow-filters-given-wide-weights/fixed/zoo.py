import flax.linen as nn

WIDTHS = {"standard": 5, "light": 3}


class Edges(nn.Module):
    features: int

    @nn.compact
    def __call__(self, image):
        return nn.relu(nn.Conv(self.features, (3, 3))(image)).mean(axis=(1, 2))


def build(variant):
    return Edges(WIDTHS[variant])
