"""Small computations on whole numbers and keys. A first run saves the results for a second.

The argument is how many computations the second may compile.
"""

import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax

random = np.random.RandomState(0)
FUNCTIONS = (
    lambda a, b: (a + b, a - b, a * b, -a, jnp.maximum(a, b), jnp.minimum(a, b)),
    lambda a, b: (a & b, a | b, a ^ b, ~a, lax.shift_right_logical(a, b & 63)),
    lambda a, b: (a == b, a != b, a < b, a <= b, a > 0, a >= b, jnp.where(a < b, a, 7)),
    lambda a, b: (a.T, a.reshape(6), a[1, ::2], a[:, None], *a, *jnp.split(a, [1], 1)),
    lambda a, b: (jnp.stack([a, b], 1), jnp.concatenate([a, b], 1), a + jnp.arange(3)),
    lambda a, b: (a.astype(bool), a.astype("int16"), a.astype("uint32"), a.astype("float32") > 1),
    lambda a, b: (lax.dynamic_slice(a, (b[0, 0], b[0, 1]), (1, 2)),),
    lambda a, b: (lax.broadcast_in_dim(a, (2, 2, 3), (0, 2)), lax.select_n(b & 1, a, b)),
)


def results():
    for dtype in ("int32", "uint8"):
        limits = np.iinfo(dtype)
        a, b = random.randint(limits.min, limits.max, (2, 2, 3)).astype(dtype)
        for function in FUNCTIONS:
            yield from jax.jit(function)(a, b)
    yield jnp.asarray(3) + 1
    yield jax.jit(lambda x, step: (x @ x, step + 1))(np.ones((99, 99)), 41)[1]
    for seed in (0, -7, 2**31 - 1):
        key = jax.random.PRNGKey(seed)
        yield from (key, *jax.random.split(key, 3), jax.random.fold_in(key, 2**32 - 5))


compiled = []
jax.monitoring.register_event_duration_secs_listener(lambda event, *_, **__: compiled.append(event))
lines = [repr((x.tolist(), x.dtype, x.aval.weak_type)) for x in results()]
expected = Path("expected.txt")
if expected.exists():
    assert lines == expected.read_text().split("\n")
    assert sum("backend_compile" in event for event in compiled) <= int(sys.argv[1]), compiled
else:
    expected.write_text("\n".join(lines))
