import jax.numpy as jnp

import scene

PATCH = 3


def spectra(train_patches):
    flat = jnp.asarray(train_patches).reshape(-1, scene.BANDS, PATCH * PATCH)
    return flat.mean(axis=-1)


print(spectra(scene.patches(scene.load(), PATCH)).shape)
