import jax

RENDER_BATCH = 16


class VisionWrapper:
    def __init__(self, key, worlds=RENDER_BATCH):
        self.cameras = jax.random.uniform(key, (worlds, 3))

    def reset(self, keys):
        return jax.vmap(self._reset_one)(self.cameras, keys)

    def _reset_one(self, camera, key):
        return camera + 0.1 * jax.random.normal(key, (3,))
