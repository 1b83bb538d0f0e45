"""An argument of `pmap` has no axis for the devices.

`pmap` gives each device one row of every argument. Parameters and optimizer state must therefore
be replicated or have `in_axes=None`, and a batch must be split.

## Faulty

```python
import jax
import jax.numpy as jnp

jax.config.update("jax_num_cpu_devices", 4)
params = {"kernel": jnp.ones((3, 2)), "bias": jnp.zeros(2)}
predict = jax.pmap(lambda params, x: x @ params["kernel"] + params["bias"])
print(predict(params, jnp.ones((4, 8, 3))).shape)
```

## Fixed

```python
import jax
import jax.numpy as jnp

jax.config.update("jax_num_cpu_devices", 4)
params = {"kernel": jnp.ones((3, 2)), "bias": jnp.zeros(2)}
predict = jax.pmap(lambda params, x: x @ params["kernel"] + params["bias"], in_axes=(None, 0))
print(predict(params, jnp.ones((4, 8, 3))).shape)
```
"""

from collections import Counter

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Crash, Graph, Mapped, machine_of
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.labels import made_at, set_up
from shapelint_rules.causes.sides import Side
from shapelint_rules.device.meshes import devices

RULE = Rule("pmap-argument", Severity.ERROR, __doc__)

_REPLICATE = "replicate it, as `flax.jax_utils.replicate` does, or give it `in_axes=None`"


@RULE.on_crash(Tier.SETUP)
def not_one_row_each(graph: Graph, crash: Crash) -> Finding | None:
    spread = machine_of(graph).spread(crash)
    sizes = Counter(mapped.size for mapped in spread.mapped)
    if len(sizes) < 2 and None not in sizes:
        return None
    rows = spread.devices if spread.devices in sizes else _rows_meant(spread.mapped, spread.devices)
    misfits = [mapped for mapped in spread.mapped if mapped.size != rows]
    odd = next((mapped for mapped in misfits if mapped.size is not None), misfits[0])
    siblings = [mapped for mapped in spread.mapped if mapped.argument == odd.argument]
    is_state = any(mapped.value.parameter or mapped.size is None for mapped in siblings)
    is_state = is_state or len({mapped.size for mapped in siblings}) > 1
    has_axis = odd.size is not None
    return blame(
        crash,
        f"`pmap` maps `{odd.argument}` over {devices(rows)}, "
        f"but it is not {'replicated' if is_state else 'split among them'}",
        [Side(odd.value, (odd.axis % odd.value.rank,), rows)] if has_axis else [],
        first=set_up(crash, "`pmap` is told here which axes to map"),
        last=made_at(odd.value)[:2],
        here=f"`{odd.value.type}` has no axis {odd.axis} of size {rows}",
        help=_REPLICATE if is_state else f"reshape it to `[{rows},-1,...]`; or {_REPLICATE}",
    )


def _rows_meant(mapped: list[Mapped], available: int) -> int:
    """A `pmap` may use fewer devices than there are: the size that a whole argument agrees on."""
    sizes: dict[str, set[int | None]] = {}
    for each in mapped:
        sizes.setdefault(each.argument, set()).add(each.size)
    agreed = (next(iter(found)) for found in sizes.values() if len(found) == 1)
    return max((size for size in agreed if size and size <= available), default=available)
