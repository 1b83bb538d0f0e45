"""Arrays in an elementwise operation cannot be broadcast together.

The finding names the two axes that clash and where each got its size: a shortcut without a stride,
labels that were not shifted, a carry of another width. Writing into part of an array broadcasts
too.

## Faulty

```python
import jax.numpy as jnp

tokens = jnp.ones((4, 9))
inputs = tokens[:, :-1]
labels = tokens[:, 0:]
print((inputs - labels).shape)
```

## Fixed

```python
import jax.numpy as jnp

tokens = jnp.ones((4, 9))
inputs = tokens[:, :-1]
labels = tokens[:, 1:]
print((inputs - labels).shape)
```
"""

import re
from itertools import combinations

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Axis, Crash, Graph, Value, show_shape
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.operands import arrays_in, assigned_array, broadcast_conflict
from shapelint_rules.causes.sides import of_rank, unequal_arrays, unequal_axes, unfit

RULE = Rule("broadcast-size", Severity.ERROR, __doc__)


@RULE.on_crash(Tier.GENERAL)
def incompatible(graph: Graph, crash: Crash) -> Finding | None:
    if not crash.raised("TypeError", "ValueError") or "broadcast" not in crash.message.lower():
        return None
    axes = broadcast_conflict(arrays_in(crash))
    if not axes:
        return None
    one, other = (axis.value for axis in axes)
    message = f"cannot broadcast `{one.type}` with `{other.type}`"
    lower, higher = sorted((one, other), key=lambda value: value.rank)
    fits_from_left = all(a in (1, b) for a, b in zip(lower.shape, higher.shape, strict=False))
    is_within = lower.shape in combinations(higher.shape, lower.rank)
    if (missing := higher.rank - lower.rank) and (fits_from_left or is_within):
        index = (":" if lower.rank == 1 else "...") + ", None" * missing
        help = f"axes line up from the right: index `{lower.type}` with `[{index}]`"
        return blame(crash, message, unequal_arrays(lower, higher), help=help * fits_from_left)
    return blame(crash, message, unequal_axes(*axes))


@RULE.on_crash(Tier.OPERATION)
def written_into(graph: Graph, crash: Crash) -> Finding | None:
    """`x.at[...].set(y)` and its kin broadcast `y` to the shape of what the index selects."""
    scatter, stretch = crash.frame("_scatter_impl"), crash.frame("broadcast_to", "_broadcast_to")
    wanted = stretch.settings.get("shape") if stretch else None
    if scatter is None or not isinstance(wanted, list):
        return None
    target, update = (scatter.argument(name).get(()) for name in ("x", "y"))
    return _unfit(crash, target, update, wanted) if target and update else None


@RULE.on_crash(Tier.OPERATION)
def assigned_in_numpy(graph: Graph, crash: Crash) -> Finding | None:
    """`buffer[i] = y`. The selected part is never an array, so only the message has its shape."""
    part = re.match(r"could not broadcast input array from .* into shape \((.*)\)", crash.headline)
    if part is None or crash.beneath_user:
        return None
    target, update = next(iter(arrays_in(crash)), None), assigned_array(crash)
    wanted = [*map(int, re.findall(r"\d+", part[1]))]
    return _unfit(crash, target, update, wanted) if target and update else None


def _unfit(crash: Crash, target: Value, update: Value, wanted: list[int]) -> Finding | None:
    message = f"cannot write `{update.type}` into a `{show_shape(wanted)}` part of `{target.type}`"
    if update.rank > len(wanted):
        return blame(crash, message, [of_rank(update, len(wanted), tuple(wanted))])
    for axis, size in zip(reversed(range(update.rank)), reversed(wanted), strict=False):
        if update.shape[axis] not in (1, size):
            givers = [v for v in (target, *arrays_in(crash)) if v is not update and size in v.shape]
            if not givers:  # neither the target nor an array of indices has that size
                return blame(crash, message, unfit(update, [axis], [size]))
            giver = Axis(givers[0], givers[0].rank - 1 - givers[0].shape[::-1].index(size))
            return blame(crash, message, unequal_axes(giver, Axis(update, axis)))
    return None


@RULE.on_crash(Tier.OPERATION)
def larger_than_target(graph: Graph, crash: Crash) -> Finding | None:
    if not crash.inside("dynamic_update_slice") or len(crash.operands) < 2:
        return None
    target, update = crash.operands[:2]
    message = f"cannot write `{update.type}` into `{target.type}`"
    if target.rank != update.rank:
        return blame(crash, message, unequal_arrays(target, update))
    for axis in range(target.rank):
        if update.shape[axis] > target.shape[axis]:
            return blame(crash, message, unequal_axes(Axis(update, axis), Axis(target, axis)))
    return None
