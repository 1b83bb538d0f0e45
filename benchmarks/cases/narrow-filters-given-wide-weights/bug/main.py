import jax
import numpy as np

import zoo

images = np.random.default_rng(0).random((2, 8, 8, 1), dtype=np.float32)
trained = zoo.build("standard").init(jax.random.key(0), images)


def describe(weights, images):
    model = zoo.build("light")
    return model.apply(weights, images)


print(describe(trained, images).shape)
