"""A constant index is out of range, and JAX does not raise.

Reading gives the nearest element instead, `take` gives NaN, and `.at[...]` skips the update. The
rule also reports `arange(n)` into a learned table of fewer than `n` rows, such as positions. An
index that is computed from data, or that comes with an explicit `mode`, is left alone.

## Faulty

```python
import jax.numpy as jnp

SPEED = 6
state = jnp.arange(6.0)
print(state[SPEED])
```

## Fixed

```python
import jax.numpy as jnp

SPEED = 5
state = jnp.arange(6.0)
print(state[SPEED])
```
"""

import operator
import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from shapelint.plugin import Finding, Label, Rule, Severity
from shapelint.plugin.trace import (
    Graph,
    Primitive,
    Site,
    Value,
    numbers_of,
    primitives_of,
    training_of,
)
from shapelint_rules.silent.code.places import inner_functions, one_per_line, written_by_user

RULE = Rule("index-out-of-range", Severity.WARNING, __doc__)

Columns = list[int | None]  # one row of an index array

_KEEPING = {"broadcast_in_dim", "convert_element_type", "copy", "reshape", "squeeze", "stage"}
_ARITHMETIC: dict[str, Callable[..., int]] = {
    "add": operator.add,
    "lt": operator.lt,
    "select_n": lambda which, *cases: cases[which],
}
_SUBSCRIPTS = {
    "take",
    "_getitem",
    "__getitem__",
    "rewriting_take",
    "_rewriting_take",
    "_scatter_update",
}


@RULE.on_trace
def check(graph: Graph) -> Iterator[Finding]:
    return one_per_line(_findings(graph))


def _findings(graph: Graph) -> Iterator[Finding]:
    known: dict[Value, Columns] = {
        value: [value.constant] for value in graph.values if isinstance(value.constant, int)
    }
    known.update(_listed(graph))
    counted: dict[Value, Columns] = {}  # what `arange` made: its last item
    reported = set()
    for p in primitives_of(graph):
        _fold(p, known)
        _count(p, counted)
        is_table = p.name == "gather" and p.inputs[1] in counted
        is_table = is_table and p.inputs[0] in training_of(graph).weights_only
        for axis, index in _indices(p, counted if is_table else known):
            size, operation = p.inputs[0].shape[axis], p.operation
            span = operation.span
            if index is None or 0 <= index < size or span is None or span in reported:
                continue
            called = inner_functions(operation)
            is_written = not _SUBSCRIPTS.isdisjoint(called) and written_by_user(operation)
            if not (is_table or is_written) or re.search("mode|fill_value", graph.text(span)):
                continue
            reported.add(span)
            written = index - size if index < 0 else index  # JAX has added the size already
            nearest = f"JAX reads index {0 if index < 0 else size - 1} instead"
            if "take" in called:
                nearest = "JAX fills in a value instead: NaN, for floats"
            yield Finding(
                f"index {written} is out of range for axis {axis} of `{p.inputs[0].type}`",
                Label(span, "JAX skips this update" if "scatter" in p.name else nearest),
                tuple(c.label for c in numbers_of(graph).trail(span, operation.stack, written)),
                help=f"use an index from 0 to {size - 1}",
            )


def _listed(graph: Graph) -> Iterator[tuple[Value, Columns]]:
    """Arrays made from a short list of integers. The largest item stands for them all."""
    lists: dict[tuple[str, int], list[Site]] = defaultdict(list)
    for site in graph.sites:
        if site.numbers and all(n == site.numbers[0] and isinstance(n, list) for n in site.numbers):
            lists[site.span.path, site.span.line].append(site)
    for op in graph.operations if lists else ():
        if [value.rank for value in op.outputs] != [1] or "int" not in op.outputs[0].type.dtype:
            continue
        span = op.span
        for site in lists.get((span.path, span.line), ()) if span else ():
            # Before Python 3.11, a span is the whole line.
            whole = rf"(\w+ = )?\w+\.(as)?array\({re.escape(graph.text(site.span))}(, [\w.=]+)?\)"
            items = site.numbers[0]
            if span and items and re.fullmatch(whole, graph.text(span)):
                yield op.outputs[0], [max(items)]


def _count(p: Primitive, counted: dict[Value, Columns]) -> None:
    """Follow `arange(n)` while it is only rearranged. Shifted, it may run over on purpose."""
    is_arange = p.name == "iota" and p.outputs[0].rank == 1
    if is_arange and not p.outputs[0].shared:
        counted[p.outputs[0]] = [p.outputs[0].shape[0] - 1]
    elif p.name in _KEEPING and p.inputs[0] in counted:
        counted[p.outputs[0]] = counted[p.inputs[0]]
    elif _wraps_negatives(p) and p.inputs[1] in counted:
        counted[p.outputs[0]] = counted[p.inputs[1]]


def _wraps_negatives(p: Primitive) -> bool:
    """JAX's `where(index < 0, index + size, index)`."""
    called = inner_functions(p.operation) if p.name == "select_n" else ()
    return any("normalize_ind" in name or name == "take" for name in called)


def _fold(p: Primitive, known: dict[Value, Columns]) -> None:
    """Follow the few steps by which JAX turns an index into a position."""
    if len(p.outputs) != 1 or p.outputs[0].shared or not any(v in known for v in p.inputs):
        return
    result = p.outputs[0]
    if p.name == "concatenate":
        if all(value.shape[-1] == 1 for value in p.inputs) and result.shape[-1] == len(p.inputs):
            known[result] = [known.get(value, [None])[0] for value in p.inputs]
    elif p.name in _KEEPING and p.inputs[0] in known:
        known[result] = known[p.inputs[0]]
    elif _wraps_negatives(p) and p.inputs[0] not in known:  # NumPy has compared the index
        if [index is not None and index >= 0 for index in known.get(p.inputs[1], ())] == [True]:
            known[result] = known[p.inputs[1]]
    elif p.name == "add" and all(value.rank for value in p.inputs):
        return  # the largest items need not be at one place
    elif p.name in _ARITHMETIC and all(len(known.get(value, ())) == 1 for value in p.inputs):
        known[result] = [_ARITHMETIC[p.name](*(known[value][0] for value in p.inputs))]


def _indices(p: Primitive, known: dict[Value, Columns]) -> list[tuple[int, int | None]]:
    """The axes of the first operand that `p` picks one item from, with the item if it is known."""
    if p.name == "dynamic_slice" and "slice_sizes" in p.params:
        starts = zip(p.inputs[1:], p.params["slice_sizes"], strict=False)
        return [(a, known.get(v, [None])[0]) for a, (v, size) in enumerate(starts) if size == 1]
    if p.name.startswith(("gather", "scatter")) and "dimension_numbers" in p.params:
        _, collapsed, axes, *_ = p.params["dimension_numbers"]
        columns = known.get(p.inputs[1], [])
        pairs = zip(axes, columns, strict=True) if len(axes) == len(columns) else ()
        return [(axis, index) for axis, index in pairs if axis in collapsed]
    return []
