import jax


def snap(keys, mask, capacity):
    _, kept = jax.lax.top_k(abs(keys).sum(-1), capacity)
    keys = keys[kept]
    return keys, mask
