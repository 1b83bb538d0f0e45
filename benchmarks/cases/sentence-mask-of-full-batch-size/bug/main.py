import jax
import jax.numpy as jnp
import numpy as np

from batching import batches


@jax.jit
def loss(log_probs, tokens, mask):
    return -jnp.sum(log_probs[tokens] * mask) / mask.sum()


rng = np.random.default_rng(0)
sentences, lengths = rng.integers(0, 40, (27, 12)), rng.integers(3, 12, 27)
log_probs = jax.nn.log_softmax(jnp.zeros(40))
for tokens, mask in batches(sentences, lengths, batch_size=10):
    print(loss(log_probs, tokens, mask))
