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
from shapelint_rules.causes.labels import finding
from shapelint_rules.params.applications import applied_here

RULE = Rule("immutable-collection", Severity.ERROR, __doc__, any_shapes=True)


@RULE.on_crash(Tier.VARIABLES)
def not_mutable(graph: Graph, crash: Crash) -> Finding | None:
    if not crash.raised("ModifyScopeVariableError"):
        return None
    writing = crash.frame("put_variable")
    collection = writing.settings.get("col", "...") if writing else "..."
    return finding(
        crash,
        f"this updates `{collection}`, which is not mutable",
        applied_here(crash, f"`mutable` does not name `{collection}` here"),
        help=f'pass `mutable=["{collection}"]` and keep the updates, or run in evaluation mode',
    )
