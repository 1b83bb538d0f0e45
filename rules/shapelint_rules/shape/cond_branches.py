"""The branches of a `cond` or a `switch` return different shapes or dtypes.

JAX traces every branch, and they must agree. The finding names the line that made each of the two
results.

## Faulty

```python
import jax
import jax.numpy as jnp


def reset():
    return jnp.zeros(())


def step():
    return jnp.ones(4)


print(jax.lax.cond(True, reset, step))
```

## Fixed

```python
import jax
import jax.numpy as jnp


def reset():
    return jnp.zeros(4)


def step():
    return jnp.ones(4)


print(jax.lax.cond(True, reset, step))
```
"""

from itertools import pairwise

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Crash, Graph
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.operands import traced_by
from shapelint_rules.causes.sides import unequal_arrays

RULE = Rule("cond-branches", Severity.ERROR, __doc__)


@RULE.on_crash(Tier.TRANSFORM)
def unequal_results(graph: Graph, crash: Crash) -> Finding | None:
    if not crash.inside("cond", "_cond", "switch") or " types" not in crash.headline:
        return None
    for later, earlier in pairwise(traced_by(crash)):
        for one, other in zip(earlier.results, later.results, strict=False):
            if one.type != other.type:
                message = f"one branch returns `{one.type}` where another returns `{other.type}`"
                help = "make the branches agree"
                return blame(crash, message, unequal_arrays(one, other), help=help)
    return None
