import jax
import jax.numpy as jnp
import numpy as np


def attention(query, memory, mask):
    energy = query @ memory.swapaxes(1, 2)
    energy = jnp.where(mask, energy, -1e20)
    return jax.nn.softmax(energy) @ memory


def seq2seq(table, src, trg):
    src_mask = (src != 0)[:, None, :]
    trg_mask = (trg != 0)[:, None, :]
    memory = attention(table[src], table[src], src_mask)
    state = attention(table[trg], table[trg], trg_mask)
    return attention(state, memory, src_mask)


rng = np.random.default_rng(0)
src, trg = rng.integers(0, 20, (2, 11)), rng.integers(0, 20, (2, 8))
print(seq2seq(jnp.ones((20, 6)), src, trg[:, :-1]).shape)
