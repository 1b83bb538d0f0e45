"""Arrays are concatenated or stacked although another of their axes differs in size.

The finding tells where each size came from: a crop, a stride, a flag. If both were one axis once,
it names the first line that resized one side.

## Faulty

```python
import jax.numpy as jnp

rows = jnp.ones((5, 4))
padding = jnp.zeros((3, 3))
print(jnp.concatenate([rows, padding]).shape)
```

## Fixed

```python
import jax.numpy as jnp

rows = jnp.ones((5, 4))
padding = jnp.zeros((3, 4))
print(jnp.concatenate([rows, padding]).shape)
```
"""

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Axis, Crash, Graph
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.joining import joined
from shapelint_rules.causes.sides import unequal_axes

RULE = Rule("concat-size", Severity.ERROR, __doc__)


@RULE.on_crash(Tier.OPERATION)
def unequal_sizes(graph: Graph, crash: Crash) -> Finding | None:
    join = joined(crash)
    if join is None:
        return None
    first = join.arrays[0]
    for other in join.arrays:
        for axis, (size, other_size) in enumerate(zip(first.shape, other.shape, strict=False)):
            if size != other_size and axis != join.axis:
                along = "" if join.axis is None else f" along axis {join.axis}"
                message = f"cannot {join.verb} `{first.type}` with `{other.type}`{along}"
                return blame(crash, message, unequal_axes(Axis(first, axis), Axis(other, axis)))
    return None
