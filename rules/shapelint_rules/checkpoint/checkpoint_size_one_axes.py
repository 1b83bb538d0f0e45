"""A checkpoint's arrays differ from the model's parameters only by axes of size 1.

Releases of a library have stored the same parameter both ways, such as a norm's `scale` as
`[1,1,1,C]` and as `[C]`. The values are right, and a reshape loses nothing.

## Faulty

```python
import pickle
import tempfile
from pathlib import Path

import flax.linen as nn
import jax
import jax.numpy as jnp


x = jnp.ones((2, 6))
file = Path(tempfile.mkdtemp(), "weights.pkl")
stored = {"scale": jnp.ones((1, 1, 1, 6)), "bias": jnp.zeros((1, 1, 1, 6))}
file.write_bytes(pickle.dumps({"params": stored}))

variables = pickle.loads(file.read_bytes())
jax.jit(nn.GroupNorm(num_groups=2).apply)(variables, x)
```

## Fixed

```python
import pickle
import tempfile
from pathlib import Path

import flax.linen as nn
import jax
import jax.numpy as jnp


x = jnp.ones((2, 6))
file = Path(tempfile.mkdtemp(), "weights.pkl")
stored = {"scale": jnp.ones((1, 1, 1, 6)), "bias": jnp.zeros((1, 1, 1, 6))}
file.write_bytes(pickle.dumps({"params": stored}))

variables = pickle.loads(file.read_bytes())
variables = jax.tree_util.tree_map(jnp.ravel, variables)
jax.jit(nn.GroupNorm(num_groups=2).apply)(variables, x)
```
"""

from shapelint.plugin import Rule, Severity
from shapelint.plugin.checkpoint import Kind
from shapelint_rules.checkpoint.telling import report

RULE = Rule("checkpoint-size-one-axes", Severity.ERROR, __doc__, any_shapes=True)

report(RULE, {Kind.SIZE_ONE_AXES})
