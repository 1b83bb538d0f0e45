"""JAX or a library refuses the shapes that it is given.

This covers every shape error that has no rule of its own. The finding stands at the line of yours
that made the call, and shows the operands and where they came from.

## Faulty

```python
import jax.numpy as jnp

matrix = jnp.ones((3, 4))
print(jnp.linalg.inv(matrix).shape)
```

## Fixed

```python
import jax.numpy as jnp

matrix = jnp.eye(3)
print(jnp.linalg.inv(matrix).shape)
```
"""

import re

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Crash, Graph, Value, names_of
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.labels import made_at
from shapelint_rules.causes.objects import any_operand, wrong_objects
from shapelint_rules.causes.operands import arrays_in, arrays_within, listed
from shapelint_rules.causes.sides import Side, of_rank, unequal_arrays, unfit
from shapelint_rules.causes.tracers import traced_causes

RULE = Rule("shape-error", Severity.ERROR, __doc__)

_CLASSES = ("TypeError", "ValueError", "IndexError", "AssertionError", "EinopsError")
_ABOUT_SHAPES = re.compile(
    r"shape|dimension|\bn?dims?\b|\brank\b|\baxis\b|\baxes\b|broadcast|divisible|\bdtypes?\b"
    r"|\bdivide\b|must be an? integer|\bsizes?\b"
    r"|same types|equal types|identical types|\b\d-?[dD]\b",
    re.IGNORECASE,
)
_WANTED_RANK = re.compile(r"needs to have rank (?:in \[)?(\d)")  # Equinox and Haiku
# Python's own complaints about a call, which may well name an `axis` or a `shape`.
_ABOUT_ARGUMENTS = re.compile(r"keyword argument|positional argument|multiple values for|hashable")


@RULE.on_crash(Tier.GENERAL)
def refused_by_the_program(graph: Graph, crash: Crash) -> Finding | None:
    """`if x.ndim != 3: raise ValueError`"""
    if crash.beneath_user or not crash.raised(*_CLASSES):
        return None
    raises = graph.text(crash.here).startswith("raise")
    test = names_of(graph).condition_around(crash.here) if raises else None
    arrays = arrays_within(crash, test) if test else []
    if test is None or not arrays or not re.search(r"\.(shape|ndim)\b", graph.text(test)):
        return None
    message = f"the program refuses {listed(arrays)}: {crash.headline[:200]}".rstrip(": ")
    return blame(crash, message, _sides(crash, arrays, graph.text(test)))


@RULE.on_crash(Tier.GENERAL)
def any_other(graph: Graph, crash: Crash) -> Finding | None:
    arrays = [value for value in arrays_in(crash) if value.constant is None]
    if not crash.raised(*_CLASSES) or not _is_about_shapes(graph, crash):
        return None
    if not arrays and not crash.in_jax:
        return None  # a complaint about some other kind of size
    said = re.sub(r"^[A-Z](?=[a-z])", lambda initial: initial[0].lower(), crash.headline)
    message = said[:200].rstrip(".:") or "an assertion on shapes fails"
    if arrays and not re.search(r"\d", message):
        message += f", with {listed(arrays)}"
    if not arrays or "concrete values of integer type" in crash.message:
        return blame(crash, message, wrong_objects(crash), first=traced_causes(crash))
    data = [v for v in arrays if v.rank and v.parameter is None and not v.type.is_key] or arrays
    bracketed = re.findall(r"[(\[](\d[\d, ]*)[)\]]", crash.headline)
    shapes = dict.fromkeys(tuple(map(int, re.findall(r"\d+", sizes))) for sizes in bracketed)
    passed = [value for frame in reversed(crash.frames) for value in frame.arrays.values()]
    quoted = [*filter(None, (next((v for v in passed if v.shape == s), None) for s in shapes))]
    sides = _sides(crash, quoted if len(quoted) == 2 else data, graph.text(crash.here))
    # JAX called a function of the user's, such as a custom derivative, and refuses its result.
    is_result = re.search(r"\brule\b|must (return|produce)", crash.headline)
    recent = graph.operations[: crash.position][:-40:-1] if is_result else []
    results = (value for op in recent for value in op.outputs if value.shape in shapes)
    return blame(crash, message, sides, first=[c for v in results for c in made_at(v)[:1]])


def _sides(crash: Crash, arrays: list[Value], code: str) -> list[Side]:
    """What the error and the `code` that refused them tell of the arrays."""
    first, floats = arrays[0], [value for value in arrays if "float" in value.type.dtype]
    if floats and re.search(r"\binteger\b", crash.headline):
        return [Side(floats[-1], wrong_dtype=True)]
    if 2 <= len(arrays) <= 3 and first.type != arrays[1].type and not crash.inside("shard_map"):
        return unequal_arrays(first, arrays[1])
    if rank := _WANTED_RANK.search(crash.headline):
        return [of_rank(first, int(rank[1]), first.shape[-int(rank[1]) :])]
    tested = [int(axis) for axis in re.findall(r"\.shape\[(-?\d)\]", code)[:1]]
    axes = [axis % first.rank for axis in tested if -first.rank <= axis < first.rank]
    named = {int(number) for number in re.findall(r"\b\d{1,9}\b", crash.headline)}
    return [*unfit(first, axes, sorted(named - {*first.shape, 0, 1})[:2]), *any_operand(crash)]


def _is_about_shapes(graph: Graph, crash: Crash) -> bool:
    # JAX's errors of tracing describe the tracer, shape and all.
    if _ABOUT_ARGUMENTS.search(crash.headline) or crash.raised("_JAXErrorMixin"):
        return False
    failing = graph.sources.line(crash.stack.path, crash.stack.position[0]) if crash.stack else ""
    asserts_shapes = crash.raised("AssertionError") and re.search(r"\.shape|\.ndim|% ", failing)
    return bool(asserts_shapes or _ABOUT_SHAPES.search(crash.message[:600]))
