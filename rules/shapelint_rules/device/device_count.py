"""A mesh or a `pmap` needs another number of devices than the target has.

A mesh must hold exactly the devices that it is made of, and `pmap` needs one device for each row
of its arguments. This is reported only when the number of devices is known: from `--device`, from
the hardware, or because the program sets it.

## Faulty

```python
import jax
import numpy as np

jax.config.update("jax_num_cpu_devices", 4)
grid = np.array(jax.devices()).reshape(2, 4)
with jax.sharding.Mesh(grid, ("data", "model")):
    print(jax.numpy.ones(8).sum())
```

## Fixed

```python
import jax
import numpy as np

jax.config.update("jax_num_cpu_devices", 4)
grid = np.array(jax.devices()).reshape(-1, 4)
with jax.sharding.Mesh(grid, ("data", "model")):
    print(jax.numpy.ones(8).sum())
```
"""

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Crash, Graph, machine_of, show_shape
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.sides import Side
from shapelint_rules.device.meshes import devices

RULE = Rule("device-count", Severity.ERROR, __doc__)


@RULE.on_crash(Tier.SETUP)
def too_few_or_too_many(graph: Graph, crash: Crash) -> Finding | None:
    machine = machine_of(graph)
    shortage = machine.shortage(crash)
    if shortage is None:
        return None
    available = devices(shortage.available)
    sizes = [Side(number=size) for size in shortage.shape if size > 1]
    if shortage.is_mesh:
        message = f"cannot arrange {available} as a mesh of `{show_shape(shortage.shape)}`"
        help = "derive one of its sizes from `jax.device_count()`"
        return blame(crash, message, sizes, help=help)
    rows = shortage.shape[0]
    help = "give the array a leading axis of `jax.local_device_count()`, with the batch after it"
    for mapped in machine.spread(crash).mapped[:1]:
        message = f"`pmap` needs {devices(rows)} for `{mapped.value.type}`, but has {available}"
        side = Side(mapped.value, (mapped.axis % mapped.value.rank,))
        return blame(crash, message, [side], help=help)
    return blame(crash, f"cannot put {rows} shards on {available}", sizes, help=help)
