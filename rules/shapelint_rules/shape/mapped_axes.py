"""The axes that `vmap`, `pmap` or `scan` maps over differ in size, or do not exist.

Usually an argument that all examples share needs `in_axes=None`, or one argument has its batch on
another axis. The finding says where each size came from.

## Faulty

```python
import jax
import jax.numpy as jnp

weights = jnp.ones((3, 2))
batch = jnp.ones((8, 3))
predict = jax.vmap(lambda w, x: x @ w)
print(predict(weights, batch).shape)
```

## Fixed

```python
import jax
import jax.numpy as jnp

weights = jnp.ones((3, 2))
batch = jnp.ones((8, 3))
predict = jax.vmap(lambda w, x: x @ w, in_axes=(None, 0))
print(predict(weights, batch).shape)
```
"""

import re
from collections import Counter

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Axis, Crash, CrashFrame, Graph, Value
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.labels import set_up
from shapelint_rules.causes.sides import of_rank, unequal_axes

RULE = Rule("mapped-axes", Severity.ERROR, __doc__)

_SIGNS = ("inconsistent sizes", "different leading axis", "its rank should be", "no leading axis")
_BAD_SPECIFICATION = re.compile(r"^[vp]map (in|out)_axes|must have at least one non-None")


@RULE.on_crash(Tier.TRANSFORM)
def cannot_map(graph: Graph, crash: Crash) -> Finding | None:
    if crash.in_jax and _BAD_SPECIFICATION.search(crash.headline):
        message = "the axes to map over do not match the arguments or results"
        given = set_up(crash, "the axes are given here")
        return blame(crash, message, first=given, notes=[crash.headline[:200]])
    if not crash.in_jax or not any(sign in crash.message for sign in _SIGNS):
        return None
    name = next((word for word in ("vmap", "pmap") if word in crash.message), "scan")
    mapped = _mapped(crash, name)
    first = set_up(crash, f"`{name}` is told here which axes to map")
    help = "" if name == "scan" else "an argument that every example shares needs `in_axes=None`"
    for value, axis in mapped:
        if not -value.rank <= axis < value.rank:
            message = f"`{name}` maps over axis {axis}, which `{value.type}` does not have"
            return blame(crash, message, [of_rank(value, value.rank + 1)], first=first, help=help)
    axes = [Axis(value, axis % value.rank) for value, axis in mapped]
    counts = Counter(axis.size for axis in axes)
    if len(counts) < 2:
        message = f"`{name}` cannot map over its arguments: {crash.headline}"
        return blame(crash, message, first=first)
    usual, odd = (next(a for a in axes if a.size == size) for size, _ in counts.most_common(2))
    message = f"`{name}` maps over {usual.size} rows of `{usual.value.type}`"
    message += f" and {odd.size} of `{odd.value.type}`"
    sides = unequal_axes(odd, usual, aligned=False)
    if counts[usual.size] > counts[odd.size] and not sides[1].is_misplaced:
        del sides[1]  # several arrays agree on it
    return blame(crash, message, sides, first=first, help=help)


def _mapped(crash: Crash, name: str) -> list[tuple[Value, int]]:
    frames = [frame for frame in crash.frames if frame.frame in crash.in_jax]
    if name == "scan":
        given = (frame.argument(xs) for xs in ("xs", "xs_flat") for frame in frames)
        return [(value, 0) for value in next(filter(None, given), {}).values()]
    called = next((frame for frame in frames if frame.arrays), None)
    in_axes = next((f.settings["in_axes"] for f in frames if "in_axes" in f.settings), 0)
    return _with_axes(called, in_axes) if called else []


def _with_axes(called: CrashFrame, in_axes: object) -> list[tuple[Value, int]]:
    mapped = []
    for path, value in called.arrays.items():
        axis = in_axes if path[0] == "args" else 0
        for key in path[1:]:
            if isinstance(axis, list):
                axis = axis[int(key)] if key.isdigit() and int(key) < len(axis) else None
        if isinstance(axis, int):
            mapped.append((value, axis))
    return mapped
