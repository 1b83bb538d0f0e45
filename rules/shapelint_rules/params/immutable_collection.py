"""A model updates a collection that `apply` did not mark as mutable.

BatchNorm in training mode writes `batch_stats`, and a decoder writes its `cache`. `apply` allows
that only with `mutable=[...]`, and then returns the new values too.

## Faulty

```python
import jax
import jax.numpy as jnp
from flax import linen as nn

model = nn.BatchNorm(use_running_average=False)
variables = model.init(jax.random.key(0), jnp.ones((2, 4)))
print(model.apply(variables, jnp.ones((2, 4))))
```

## Fixed

```python
import jax
import jax.numpy as jnp
from flax import linen as nn

model = nn.BatchNorm(use_running_average=False)
variables = model.init(jax.random.key(0), jnp.ones((2, 4)))
print(model.apply(variables, jnp.ones((2, 4)), mutable=["batch_stats"]))
```
"""

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Crash, Graph
from shapelint_rules.params.applications import blame_arguments

RULE = Rule("immutable-collection", Severity.ERROR, __doc__, any_shapes=True)


@RULE.on_crash(Tier.VARIABLES)
def not_mutable(graph: Graph, crash: Crash) -> Finding | None:
    if not crash.raised("ModifyScopeVariableError") or crash.application is None:
        return None
    writing = crash.frame("put_variable")
    collection = writing.settings.get("col", "...") if writing else "..."
    message = f"this updates `{collection}`, which is not mutable"
    help = f'pass `mutable=["{collection}"]` and keep the updates, or run in evaluation mode'
    return blame_arguments(crash, message, f"`mutable` does not name `{collection}` here", help)
