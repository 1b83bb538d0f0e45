import jax
import jax.numpy as jnp

DISTRACTORS = 9


def dual_encoder(table, contexts, replies):
    return jnp.sum(table[contexts].mean(1) * table[replies].mean(1), axis=-1)


def candidates(batch):
    replies = [batch["reply"], *batch["distractors"]]
    contexts = jnp.tile(batch["context"], (DISTRACTORS, 1))
    return contexts, jnp.concatenate(replies)


def recall_at_one(table, batch):
    scores = dual_encoder(table, *candidates(batch))
    return (scores.reshape(-1, len(batch["context"])).argmax(0) == 0).mean()


def text(seed):
    return jax.random.randint(jax.random.key(seed), (4, 6), 0, 50)


batch = {"context": text(0), "reply": text(1), "distractors": [text(2 + i) for i in range(DISTRACTORS)]}
print(recall_at_one(jax.random.normal(jax.random.key(0), (50, 8)), batch))
