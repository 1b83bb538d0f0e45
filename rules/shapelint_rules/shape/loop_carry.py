"""The body of a `scan`, `while_loop` or `fori_loop` changes the shape or dtype of its carry.

A carry must come out as it went in. The finding names the line in the body that changed it, and
the line that made its initial value.

## Faulty

```python
import jax
import jax.numpy as jnp


def count(total, x):
    total = total + jnp.where(x > 0, 1, jnp.float32(0))
    return total, None


print(jax.lax.scan(count, jnp.int32(0), jnp.ones(5))[0])
```

## Fixed

```python
import jax
import jax.numpy as jnp


def count(total, x):
    total = total + jnp.where(x > 0, 1, jnp.int32(0))
    return total, None


print(jax.lax.scan(count, jnp.int32(0), jnp.ones(5))[0])
```
"""

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Crash, Graph
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.operands import traced_by
from shapelint_rules.causes.sides import unequal_arrays

RULE = Rule("loop-carry", Severity.ERROR, __doc__)

_SIGNS = ("must have equal types", "must have identical types")


@RULE.on_crash(Tier.TRANSFORM)
def changed_carry(graph: Graph, crash: Crash) -> Finding | None:
    if not crash.inside("scan", "while_loop") or not any(s in crash.message for s in _SIGNS):
        return None
    for body in traced_by(crash)[:2]:
        if crash.inside("while_loop") and len(body.arguments) != len(body.results):
            continue  # the loop's test
        for before, after in zip(body.arguments, body.results, strict=False):
            if before.type != after.type:
                message = f"the loop's carry goes in as `{before.type}`"
                message += f" and comes out as `{after.type}`"
                help = "start the carry with the type that the body returns, or keep its type"
                return blame(crash, message, unequal_arrays(before, after), help=help)
    return None
