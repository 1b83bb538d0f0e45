import jax.numpy as jnp

import features

args = {"bin_multiple": 3, "octaves": 4}
stored = features.spectrogram_windows(5, args["bin_multiple"])
print(jnp.log1p(features.read(stored, args)).shape)
