"""An axis does not divide among the devices that it is split over.

A batch reshaped for `pmap`, an array given a `NamedSharding` and an argument of `shard_map` must
each have the same share on every device. Any size divides by one, so the fault stays hidden on a
laptop; `--device` names the machine to check for. The finding says where the size came from.

## Faulty

```python
import jax
import jax.numpy as jnp

jax.config.update("jax_num_cpu_devices", 4)
batch = jnp.ones((10, 3))
shares = batch.reshape(jax.device_count(), -1, 3)
print(jax.pmap(jnp.sum)(shares).shape)
```

## Fixed

```python
import jax
import jax.numpy as jnp

jax.config.update("jax_num_cpu_devices", 4)
batch = jnp.ones((12, 3))
shares = batch.reshape(jax.device_count(), -1, 3)
print(jax.pmap(jnp.sum)(shares).shape)
```
"""

import math
import re
from itertools import chain

from shapelint.plugin import Finding, Rule, Severity, Span, Tier
from shapelint.plugin.trace import (
    Crash,
    Graph,
    Site,
    Split,
    Value,
    machine_of,
    names_of,
    numbers_of,
    show_shape,
    sizes_in,
)
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.labels import contains
from shapelint_rules.causes.operands import arrays_in
from shapelint_rules.causes.sides import Side
from shapelint_rules.device.meshes import devices, is_device_count, mesh_labels, show_axes

RULE = Rule("uneven-split", Severity.ERROR, __doc__)

_TARGET = re.compile(r"cannot reshape array .*into shape [(\[]([\w, -]+)")


@RULE.on_crash(Tier.SETUP)
def over_a_mesh(graph: Graph, crash: Crash) -> Finding | None:
    machine = machine_of(graph)
    spread = machine.spread(crash)
    split = spread.split
    if split is None or spread.mapped or "divi" not in crash.message:
        return None
    size, ways = split.shape[split.axis], math.prod(split.over.values())
    value = split.value or _array_of(graph, crash, split)
    mesh = next((m for m in machine.meshes if split.over.items() <= m.axes.items()), None)
    return blame(
        crash,
        f"axis {split.axis} of `{value.type if value else show_shape(split.shape)}` "
        f"does not divide among {devices(ways)}",
        [Side(value, (split.axis,)) if value else Side(number=size)],
        second=mesh_labels(graph, mesh, max(split.over.values()))[:1],
        here=f"{size} is split over the mesh's `{show_axes(split.over)}`",
        help=f"{_pad(size, ways)}, split another axis, or reshape the mesh",
    )


@RULE.on_crash(Tier.SETUP)
def by_a_reshape(graph: Graph, crash: Crash) -> Finding | None:
    count = machine_of(graph).count
    match = _TARGET.search(crash.message)
    splits = crash.inside("_split") or "equal division" in crash.message
    if not (count in sizes_in(match[1])[:2] if match else splits):
        return None
    value = _innermost_array(graph, crash)
    if value is None or not value.rank or value.shape[0] % count == 0:
        return None
    if crash.span is None or not is_device_count(graph, crash.span, crash.stack, count):
        return None
    message = f"axis 0 of `{value.type}` does not divide among {devices(count)}"
    help = f"{_pad(value.shape[0], count)}, or drop the remainder"
    return blame(crash, message, [Side(value, (0,))], help=help)


@RULE.on_crash(Tier.SETUP)
def by_the_programs_own_check(graph: Graph, crash: Crash) -> Finding | None:
    """Such as `if batch_size % jax.device_count(): raise ValueError(...)`."""
    if crash.span is None or crash.beneath_user or not crash.raised("AssertionError", "ValueError"):
        return None
    count = machine_of(graph).count
    test = crash.span if crash.raised("AssertionError") else None
    test = test or names_of(graph).condition_around(crash.span)
    if test is None or not is_device_count(graph, test, crash.stack, count):
        return None
    dividend = _dividend(graph, test, count)
    if dividend is None:
        return None
    size = dividend.numbers[0]
    clues = numbers_of(graph).trail(test, crash.stack, size)
    return blame(
        crash,
        f"`{graph.text(dividend.span)}` is {size}, which does not divide among {devices(count)}",
        first=[clue.label for clue in reversed(clues)],
        span=test,
        help=f"make it a multiple of {count}",
    )


def _pad(size: int, ways: int) -> str:
    return f"make it a multiple of {ways}, such as {size + -size % ways}"


def _array_of(graph: Graph, crash: Crash, split: Split) -> Value | None:
    """An operand of that shape, or else what a function traced by the failing call returned."""
    given = (v for f in crash.frames if f.frame in crash.beneath_user for v in f.arrays.values())
    returned = (value for body in graph.bodies[-1:] for value in body.results)
    return next((value for value in chain(given, returned) if value.shape == split.shape), None)


def _innermost_array(graph: Graph, crash: Crash) -> Value | None:
    """Of a tree that a library splits leaf by leaf, the leaf that failed."""
    frame = next((frame for frame in crash.frames if frame.frame is crash.caller), None)
    if not crash.operands and frame and frame.frame.owner != "user" and frame.arrays:
        return next(iter(frame.arrays.values()))
    return next(iter(arrays_in(crash)), None)


def _dividend(graph: Graph, test: Span, count: int) -> Site | None:
    """The expression before a `%` in `test`, if it held a number that `count` does not divide."""
    for site in sorted(graph.sites, key=lambda site: site.span):
        span = site.span
        if not contains(test, span) or not site.numbers or type(site.numbers[0]) is not int:
            continue
        after = graph.sources.line(span.path, span.end_line)[span.end_column - 1 :]
        if after.lstrip().startswith("%") and site.numbers[0] % count:
            return site
    return None
