"""An array is reshaped or split into sizes that do not fit its elements.

The usual causes are a short last batch, a batch that does not divide among devices, or a size
written out for another input. The finding names the line that set the odd size.

## Faulty

```python
import jax.numpy as jnp

rays = jnp.ones((10, 3))
for start in range(0, len(rays), 8):
    chunk = rays[start : start + 8]
    print(chunk.reshape(4, -1, 3).shape)
```

## Fixed

```python
import jax.numpy as jnp

rays = jnp.ones((16, 3))
for start in range(0, len(rays), 8):
    chunk = rays[start : start + 8]
    print(chunk.reshape(4, -1, 3).shape)
```
"""

import math
import re

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Crash, Effect, Graph, Story, Value, show_shape
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.operands import arrays_in
from shapelint_rules.causes.sides import Side, of_rank, unfit

RULE = Rule("reshape-size", Severity.ERROR, __doc__)

_SIGNS = re.compile("cannot reshape|Cannot divide evenly|reshape total size")


@RULE.on_crash(Tier.OPERATION)
def wrong_size(graph: Graph, crash: Crash) -> Finding | None:
    splitting = crash.inside("_split") and "division" in crash.message
    arrays = arrays_in(crash)
    if not arrays or not (splitting or _SIGNS.search(crash.headline)):
        return None
    value = arrays[0]
    if splitting and (called := crash.frame("_split")):
        parts, axis = called.settings.get("indices_or_sections"), called.settings.get("axis", 0)
        if not isinstance(parts, int) or not value.rank:
            return None
        message = f"cannot split axis {axis} of `{value.type}` into {parts} equal parts"
        return blame(crash, message, [Side(value, (axis % value.rank,)), Side(number=parts)])
    target = _target(crash)
    message = f"cannot reshape `{value.type}`" + (f" into `{show_shape(target)}`" if target else "")
    if _has_lost_an_axis(value, math.prod(target)):
        return blame(crash, message, [of_rank(value, value.rank + 1)])
    suspects = [axis for axis, size in enumerate(value.shape) if size not in target]
    asked = [size for size in target if size > 0 and size not in value.shape]
    return blame(crash, message, unfit(value, suspects, asked))


def _has_lost_an_axis(value: Value, wanted: int) -> bool:
    """Whether it would have the wanted number of elements, but for an axis that was dropped."""
    steps = Story(value, 0).steps if value.rank else []
    drops = [(s.before, s.axis.value) for s in steps if s.before and s.effect is Effect.DROPPED]
    have = math.prod(value.shape)
    return any(math.prod(a.shape) * have == wanted * math.prod(b.shape) for a, b in drops)


def _target(crash: Crash) -> list[int]:
    """The shape asked for, whether as one tuple or as separate arguments."""
    for frame in crash.frames:
        if frame.frame in crash.in_jax and "reshape" in frame.frame.function:
            for name in ("shape", "newshape", "args", "args.0", "new_sizes"):
                asked = frame.settings.get(name)
                asked = asked[0] if asked and isinstance(asked, list) and len(asked) == 1 else asked
                if isinstance(asked, list) and all(isinstance(size, int) for size in asked):
                    return asked
    said = re.search(r"into shape \((.*)\)$", crash.headline)  # NumPy raises from C
    return [*map(int, re.findall(r"-?\d+", said[1].replace("newaxis", "-1")))] if said else []
