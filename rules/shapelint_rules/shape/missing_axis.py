"""An array is indexed, reduced, transposed or unpacked along an axis that it does not have.

A bare `squeeze()` on a batch of one, or an example without its batch axis, is the usual cause. The
finding names the line that dropped the axis.

## Faulty

```python
import jax.numpy as jnp


def logits(x):
    return (x @ jnp.ones((4, 2)))[..., None].squeeze()


for rows in (8, 1):
    print(logits(jnp.ones((rows, 4)))[:, 0].shape)
```

## Fixed

```python
import jax.numpy as jnp


def logits(x):
    return (x @ jnp.ones((4, 2)))[..., None].squeeze(-1)


for rows in (8, 1):
    print(logits(jnp.ones((rows, 4)))[:, 0].shape)
```
"""

import re

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Crash, Graph, Value
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.operands import arrays_in, assigned_array, listed
from shapelint_rules.causes.sides import Side, of_rank

RULE = Rule("missing-axis", Severity.ERROR, __doc__, any_sizes=True)

_TOO_FEW = re.compile(
    r"[Tt]oo many indices|out of bounds for array of dimension|permutation|axes don't match"
    r"|0-d array|unsized object"
)
_NO_SCALAR = re.compile(
    r"truth value of an array with more|[Oo]nly (integer )?scalar arrays|numpy.ndarray.__format__"
    r"|only convert an array of size 1|only (length-1|0-dimensional) arrays"
)
_ON_SHAPE = re.compile(r"values to unpack|tuple index out of range")


@RULE.on_crash(Tier.OPERATION)
def unpacked(graph: Graph, crash: Crash) -> Finding | None:
    """`q, k, v = parts`, where `parts` is an array or a list of arrays of another length."""
    count = re.search(r"values to unpack \(expected (\d+)", crash.message)
    value = assigned_array(crash) if count and not crash.beneath_user else None
    if count is None or value is None or value.shape[:1] in ((), (int(count[1]),)):
        return None
    is_list = value.producer is not None and value.producer.kind == "list"
    what = f"a list of {value.shape[0]} arrays" if is_list else f"`{value.type}`"
    message = f"cannot unpack {what} into {count[1]} variables"
    return blame(crash, message, [Side(value, (0,), int(count[1]))])


@RULE.on_crash(Tier.OPERATION)
def no_scalar(graph: Graph, crash: Crash) -> Finding | None:
    if not _NO_SCALAR.search(crash.headline):
        return None
    value = next((value for value in arrays_in(crash) if value.rank), None)
    if value is None:
        return None
    help = "reduce it, as with `.mean()` or `.any()`, or take one element"
    message = f"this needs one number, but gets `{value.type}`"
    return blame(crash, message, [of_rank(value, 0)], help=help)


@RULE.on_crash(Tier.OPERATION)
def wrong_rank(graph: Graph, crash: Crash) -> Finding | None:
    line = graph.sources.line(crash.here.path, crash.here.line)
    reads_shape = ".shape" in line and not crash.beneath_user and _ON_SHAPE.search(crash.message)
    arrays = arrays_in(crash)
    if crash.beneath_user and crash.headline == "tuple index out of range":  # of `x.shape[axis]`
        axes = (frame.settings.get("axis") for frame in crash.frames if frame.frame in crash.in_jax)
        asked = max([0, *(axis for axis in axes if isinstance(axis, int))])
        arrays = [value for value in arrays if value.rank <= asked and not value.type.is_key]
    elif not (reads_shape or _TOO_FEW.search(crash.message)):
        return None
    if not arrays:
        return None
    if pair := _given_to_a_loss(crash):
        logits, labels = pair
        sides = [of_rank(logits, labels.rank + 1, (*labels.shape, logits.shape[-1]))]
        sides += [of_rank(labels, logits.rank - 1, logits.shape[:-1])]
        return blame(crash, f"the ranks of {listed(pair)} do not fit", sides)
    value, too_few = arrays[0], "too many values" not in crash.message
    message = f"`{value.type}` has too {'few' if too_few else 'many'} axes for this"
    here = f"{value.rank} {'axis' if value.rank == 1 else 'axes'}"
    return blame(crash, message, [of_rank(value, value.rank + (1 if too_few else -1))], here=here)


def _given_to_a_loss(crash: Crash) -> list[Value]:
    """Optax fails on the labels, although it is as often the logits that have too many axes."""
    given = (f.arrays for f in crash.frames if f.frame.package == "optax" and f.arrays)
    arrays = list(next(given, {}).values())
    return arrays if len(arrays) == 2 and arrays[0].rank > arrays[1].rank + 1 else []
