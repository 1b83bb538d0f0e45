import jax.numpy as jnp
import numpy as np

import dataset

CONFIG = {"patch_size": 16, "threshold": 0.5}

micrograph = np.random.default_rng(0).random((32, 32), dtype=np.float32)
patches = dataset.cut(micrograph)
for patch in dataset.generator(patches, CONFIG["patch_size"]):
    print(jnp.mean(patch > CONFIG["threshold"]))
