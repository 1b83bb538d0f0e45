"""Arrays with different numbers of axes are concatenated or stacked.

The stray axis usually comes from far away: a list around an observation, a `[None]`, or a
`keepdims`. The finding names the line that added or dropped it.

## Faulty

```python
import jax.numpy as jnp
import numpy as np


def observe():
    return [np.zeros(16)]


batch = np.array([observe(), observe()])
print(jnp.concatenate([jnp.zeros((2, 8)), batch], -1).shape)
```

## Fixed

```python
import jax.numpy as jnp
import numpy as np


def observe():
    return np.zeros(16)


batch = np.array([observe(), observe()])
print(jnp.concatenate([jnp.zeros((2, 8)), batch], -1).shape)
```
"""

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Crash, Graph
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.joining import joined
from shapelint_rules.causes.sides import unequal_arrays

RULE = Rule("concat-rank", Severity.ERROR, __doc__, any_sizes=True)


@RULE.on_crash(Tier.OPERATION)
def unequal_ranks(graph: Graph, crash: Crash) -> Finding | None:
    join = joined(crash)
    if join is None:
        return None
    first = join.arrays[0]
    other = next((array for array in join.arrays if array.rank != first.rank), None)
    if other is None:
        return None
    message = f"cannot {join.verb} `{first.type}` with `{other.type}`"
    return blame(crash, message, unequal_arrays(first, other))
