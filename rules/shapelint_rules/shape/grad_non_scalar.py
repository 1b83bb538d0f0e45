"""`grad` is taken of a function that does not return one scalar, or with respect to integers.

A head of width one returns `[1]`, and a loss that is never averaged returns `[batch]`. The finding
names the line that returns it and the line that made the axis.

## Faulty

```python
import jax
import jax.numpy as jnp


def energy(x):
    return x @ jnp.ones((3, 1))


print(jax.grad(energy)(jnp.ones(3)))
```

## Fixed

```python
import jax
import jax.numpy as jnp


def energy(x):
    return (x @ jnp.ones((3, 1)))[0]


print(jax.grad(energy)(jnp.ones(3)))
```
"""

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Crash, Graph
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.labels import set_up
from shapelint_rules.causes.sides import Side, of_rank

RULE = Rule("grad-non-scalar", Severity.ERROR, __doc__, any_sizes=True)


@RULE.on_crash(Tier.TRANSFORM)
def not_a_scalar(graph: Graph, crash: Crash) -> Finding | None:
    lacks_aux = crash.in_jax and "function with aux output" in crash.message
    if not (lacks_aux or crash.inside("_check_scalar", "_check_input_dtype_revderiv")):
        return None
    defined = set_up(crash, "the gradient is set up here")
    if lacks_aux:
        message = "`has_aux=True` needs a pair, which the function does not return"
        return blame(crash, message, first=defined, help="return `loss, aux`, or drop `has_aux`")
    if not crash.inside("_check_scalar"):
        whole = [value for value in crash.operands if "float" not in value.type.dtype][:1]
        shown = f"`{whole[0].type}`" if whole else "integers"
        message = f"cannot differentiate with respect to {shown}"
        sides = [Side(value, wrong_dtype=True) for value in whole]
        help = "choose the argument with `argnums`, or keep integers out of it"
        return blame(crash, message, sides, first=defined, help=help)
    losses = [each.value for each in graph.losses if each.stack and each.stack.span == crash.here]
    if not losses or not losses[-1].rank:
        message = "the function under `grad` returns more than one scalar"
        return blame(crash, message, first=defined, help="to return more, pass `has_aux=True`")
    message = f"`grad` needs a scalar, but the function returns `{losses[-1].type}`"
    is_one = set(losses[-1].shape) == {1}
    help = "squeeze the result" if is_one else "reduce the result with `.mean()` or `.sum()`"
    return blame(crash, message, [of_rank(losses[-1], 0)], help=help)
