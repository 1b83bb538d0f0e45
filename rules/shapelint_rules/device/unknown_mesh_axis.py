"""A `PartitionSpec` or a collective names an axis that the mesh or `pmap` does not have.

Axis names are plain strings, so a name that differs between the mesh and the code that uses it is
found only when that code runs. The finding shows where the names were defined.

## Faulty

```python
import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

mesh = Mesh(np.array(jax.devices()), ("data",))
rows = NamedSharding(mesh, PartitionSpec("batch"))
print(jax.device_put(np.ones((8, 3)), rows).sum())
```

## Fixed

```python
import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

mesh = Mesh(np.array(jax.devices()), ("data",))
rows = NamedSharding(mesh, PartitionSpec("data"))
print(jax.device_put(np.ones((8, 3)), rows).sum())
```
"""

import re

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Crash, Graph, machine_of, names_of
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.labels import at
from shapelint_rules.causes.sides import Side
from shapelint_rules.device.meshes import mesh_labels

RULE = Rule("unknown-mesh-axis", Severity.ERROR, __doc__)

_NAMED = re.compile(r"Resource axis: (\S+) of|unbound axis name: ([^\s.]+)|_specs refers to '(.+)'")


@RULE.on_crash(Tier.SETUP)
def unknown_name(graph: Graph, crash: Crash) -> Finding | None:
    machine = machine_of(graph)
    known = machine.spread(crash).axes
    name = next((name for name in _names_asked(crash) if name not in known), None)
    if name is None:
        return None
    if not known and any(operation.kind == "input" for operation in graph.operations):
        return None  # a model entry is traced without the `pmap` that its users put around it
    mesh = next((mesh for mesh in machine.meshes if list(mesh.axes) == known), None)
    callers = [crash.here, *crash.callers]
    defined = next(filter(None, map(names_of(graph).callee_definition, callers[::-1])), None)
    names = ", ".join(f"`{axis}`" for axis in known)
    causes = [*at(defined, "the mapped function is set up here"), *mesh_labels(graph, mesh)]
    return blame(
        crash,
        f"there is no axis named `{name}`" + (f", only {names}" if known else " here"),
        [Side(number=name)],
        first=causes,
        help="use one name in both places"
        if known
        else f'call this under `shard_map`, or under `pmap` or `vmap` with `axis_name="{name}"`',
    )


def _names_asked(crash: Crash) -> list[str]:
    if match := _NAMED.search(crash.message):
        return [next(filter(None, match.groups()))]
    if crash.raised("KeyError") and crash.inside("_check_specs_vs_args"):
        return [crash.message.strip("'")]
    if crash.raised("AssertionError") and crash.in_jax and crash.in_jax[-1].function == "pvary":
        settings = (item for frame in crash.frames for item in frame.settings.items())
        return [v for k, v in settings if k.partition(".")[0] == "axis_name" and isinstance(v, str)]
    return []
