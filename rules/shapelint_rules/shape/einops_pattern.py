"""An array does not fit its einops pattern.

Either it has another number of axes than the pattern names, or an axis does not divide by the
given length. The finding names the line that set that axis.

## Faulty

```python
import jax.numpy as jnp
from einops import rearrange

crop = 22
images = jnp.ones((2, 28, 28))[:, :crop, :crop]
print(rearrange(images, "b (h p) (w q) -> b (h w) (p q)", p=4, q=4).shape)
```

## Fixed

```python
import jax.numpy as jnp
from einops import rearrange

crop = 20
images = jnp.ones((2, 28, 28))[:, :crop, :crop]
print(rearrange(images, "b (h p) (w q) -> b (h w) (p q)", p=4, q=4).shape)
```
"""

import math
import re

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Crash, Graph, Value
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.sides import Side, of_rank

RULE = Rule("einops-pattern", Severity.ERROR, __doc__)


@RULE.on_crash(Tier.TRANSFORM)
def misfitting_pattern(graph: Graph, crash: Crash) -> Finding | None:
    called = crash.frame("rearrange", "reduce", "repeat")
    if not crash.raised("EinopsError") or called is None or not called.arrays:
        return None
    value = next(iter(called.arrays.values()))
    left = str(called.settings.get("pattern", "")).partition("->")[0].strip()
    groups = re.findall(r"\([^)]*\)|\S+", left)
    if "..." in groups:
        at = groups.index("...")
        groups[at : at + 1] = ["_"] * (value.rank - len(groups) + 1)
    if len(groups) != value.rank:
        message = f"`{left}` names {len(groups)} axes, but gets `{value.type}`"
        return blame(crash, message, [of_rank(value, len(groups))])
    lengths = {name.rpartition(".")[2]: n for name, n in called.settings.items() if type(n) is int}
    for axis, group in enumerate(groups):
        if factors := _misfitting(value, axis, group, lengths):
            message = f"axis {axis} of `{value.type}` does not fit `{group}`"
            message += f", which takes {' * '.join(map(str, factors))}"
            numbers = [Side(number=factor) for factor in factors]
            return blame(crash, message, [Side(value, (axis,)), *numbers])
    return None


def _misfitting(value: Value, axis: int, group: str, lengths: dict[str, int]) -> list[int]:
    """The given lengths in `group`, if the axis cannot have them."""
    names = group.strip("()").split()
    known = [int(n) if n.isdigit() else lengths[n] for n in names if n.isdigit() or n in lengths]
    size, product = value.shape[axis], math.prod(known)
    fits = size == product if len(known) == len(names) else product and size % product == 0
    return [] if fits else known
