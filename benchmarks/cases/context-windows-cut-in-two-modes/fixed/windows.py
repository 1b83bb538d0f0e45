import jax

HEIGHTS = {"3:4": 16, "1:1": 12, "9:16": 21}


def context_window(image, patch_type="3:4"):
    return jax.image.resize(image, (HEIGHTS[patch_type], 12, 3), "linear")
