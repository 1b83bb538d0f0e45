"""An array is used after it was donated or deleted.

A function with `donate_argnums` reuses the memory of those arguments for its results. Any other
reference to them, such as a copy of the best parameters so far, is dead from then on.

## Faulty

```python
import jax
import jax.numpy as jnp

step = jax.jit(lambda weights: weights * 0.9, donate_argnums=0)
weights = jnp.ones((64, 64))
best = weights
weights = step(weights)
print((best - weights).sum())
```

## Fixed

```python
import jax
import jax.numpy as jnp

step = jax.jit(lambda weights: weights * 0.9, donate_argnums=0)
weights = jnp.ones((64, 64))
best = jnp.copy(weights)
weights = step(weights)
print((best - weights).sum())
```
"""

import re

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Crash, Graph
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.tracers import donation_causes

RULE = Rule("deleted-array", Severity.ERROR, __doc__)

_DELETED = re.compile(r"has been deleted|deleted or donated|donate the same buffer twice")


@RULE.on_crash(Tier.TRANSFORM)
def used(graph: Graph, crash: Crash) -> Finding | None:
    if not _DELETED.search(crash.message):
        return None
    uses = (use[1:] for use in graph.record.deleted_uses if use[0] == crash.number)
    value, stack, donated = next(uses, (-1, -1, True))
    frame = graph.frame(stack)
    subject = f"`{graph.values[value].type}`" if value >= 0 else "an array"
    how = "donated" if donated else "deleted"
    return blame(
        crash,
        f"{subject} is used after it was {how}",
        first=donation_causes(crash, frame.span if frame else None, how),
        help="keep a copy (`jnp.copy`), or do not donate it" * donated,
    )
