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

from shapelint.plugin import Finding, Label, Rule, Severity, Tier
from shapelint.plugin.trace import (
    Crash,
    Graph,
    Value,
    history,
    inputs_of,
)
from shapelint_rules.causes.labels import at, finding
from shapelint_rules.causes.objects import set_up
from shapelint_rules.causes.ranking import blame, causes_of
from shapelint_rules.causes.sides import Side, of_rank

RULE = Rule("grad-non-scalar", Severity.ERROR, __doc__, any_sizes=True)


@RULE.on_crash(Tier.TRANSFORM)
def no_auxiliary_result(graph: Graph, crash: Crash) -> Finding | None:
    if not crash.in_jax or crash.span is None or "function with aux output" not in crash.message:
        return None
    defined = set_up(crash, "the gradient is set up here")
    message = "`has_aux=True` needs a pair, which the function does not return"
    return finding(crash, message, defined, help="return `loss, aux`, or drop `has_aux`")


@RULE.on_crash(Tier.TRANSFORM)
def not_a_scalar(graph: Graph, crash: Crash) -> Finding | None:
    assert crash.span is not None
    if not crash.inside("_check_scalar", "_check_input_dtype_revderiv"):
        return None
    defined = set_up(crash, "the gradient is set up here")
    if not crash.inside("_check_scalar"):
        whole = [value for value in crash.operands if "float" not in value.type.dtype][:1]
        causes = [
            *(label for value in whole for label in _state_from_init(graph, value)),
            *defined,
            *(c for value in whole for c in causes_of(crash, Side(value, wrong_dtype=True))),
        ]
        shown = f"`{whole[0].type}`" if whole else "integers"
        help = "choose the argument with `argnums`, or keep integers out of it"
        return finding(crash, f"cannot differentiate with respect to {shown}", causes, help=help)
    loss = next(
        (each for each in graph.losses[::-1] if each.stack and each.stack.span == crash.span), None
    )
    if loss is None or not loss.value.rank:
        message = "the function under `grad` returns more than one scalar"
        return finding(crash, message, defined, help="to return more, pass `has_aux=True`")
    value = loss.value
    is_one = all(size == 1 for size in value.shape)
    return blame(
        crash,
        f"`grad` needs a scalar, but the function returns `{value.type}`",
        [of_rank(value, 0)],
        help="squeeze the result" if is_one else "reduce the result with `.mean()` or `.sum()`",
    )


def _state_from_init(graph: Graph, counter: Value) -> list[Label]:
    sources = {source for value in history(counter, 50) for source in inputs_of(value)} | {counter}
    inits = (call for call in graph.calls if call.kind == "init")
    init = next((call for call in inits if not sources.isdisjoint(call.outputs.values())), None)
    return at(init.span if init else None, "this returns state as well as parameters")
