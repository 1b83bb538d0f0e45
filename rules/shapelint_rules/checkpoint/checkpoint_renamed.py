"""A checkpoint holds the model's weights under other names.

Weights are found by the path of their scope, and a refactoring changes paths: moving a layer
between `@compact` and `setup`, inserting an unnamed layer, wrapping a class in `nn.remat`, scanning
over layers, or adding a level such as `params`. Nothing is lost. Give the layer its stored name, or
convert the checkpoint with `shapelint trace --checkpoint OLD --convert-to NEW`.

## Faulty

```python
import pickle
import tempfile
from pathlib import Path

import flax.linen as nn
import jax
import jax.numpy as jnp


class Before(nn.Module):
    @nn.compact
    def __call__(self, x):
        return nn.Dense(4)(x)


class After(nn.Module):
    def setup(self):
        self.head = nn.Dense(4)

    def __call__(self, x):
        return self.head(x)


x = jnp.ones((2, 6))
file = Path(tempfile.mkdtemp(), "weights.pkl")
file.write_bytes(pickle.dumps(Before().init(jax.random.PRNGKey(0), x)))

variables = pickle.loads(file.read_bytes())
After().apply(variables, x)
```

## Fixed

```python
import pickle
import tempfile
from pathlib import Path

import flax.linen as nn
import jax
import jax.numpy as jnp


class Before(nn.Module):
    @nn.compact
    def __call__(self, x):
        return nn.Dense(4)(x)


class After(nn.Module):
    def setup(self):
        self.head = nn.Dense(4, name="Dense_0")

    def __call__(self, x):
        return self.head(x)


x = jnp.ones((2, 6))
file = Path(tempfile.mkdtemp(), "weights.pkl")
file.write_bytes(pickle.dumps(Before().init(jax.random.PRNGKey(0), x)))

variables = pickle.loads(file.read_bytes())
After().apply(variables, x)
```
"""

from shapelint.plugin import Rule, Severity
from shapelint.plugin.checkpoint import Kind
from shapelint_rules.checkpoint.telling import report

RULE = Rule("checkpoint-renamed", Severity.ERROR, __doc__, any_shapes=True)

report(RULE, {Kind.RENAMED, Kind.WRAPPED, Kind.STACKED})
