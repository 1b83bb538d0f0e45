import jax
import jax.numpy as jnp

CHUNK = 7


def encode(table, tokens):
    chunks = [table[tokens[start : start + CHUNK]] for start in range(0, len(tokens), CHUNK)]
    return jnp.concatenate(chunks)


def token_mask(region, context):
    return jnp.broadcast_to(region.reshape(-1, 1), (region.size, CHUNK))


def attend(pixels, context, region):
    weights = pixels @ context.T
    weights = weights * token_mask(region, context)
    return jax.nn.softmax(weights) @ context


context = encode(jnp.ones((30, 5)), jnp.arange(21))
print(attend(jnp.ones((16, 5)), context, jnp.ones((4, 4))).shape)
