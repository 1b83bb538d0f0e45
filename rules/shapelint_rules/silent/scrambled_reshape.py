"""A reshape moves an axis, which only a transpose can do.

`reshape` keeps the elements in their order. Reshaping `[time, heads * depth]` straight to
`[heads, time, depth]` gives the right shape, but deals the tokens out among the heads. Splitting
and merging neighbouring axes, as patches and pixel shuffles do, is left alone, and so is a reshape
that is undone before anything runs along its axes. The rule also reports two arrays that meet
after one was flattened as `[time, batch]` and the other as `[batch, time]`.

## Faulty

```python
import jax.numpy as jnp

x = jnp.ones((2, 7, 20))
batch, time, width = x.shape
heads = x.reshape(batch, 4, time, width // 4)
print(heads.shape)
```

## Fixed

```python
import jax.numpy as jnp

x = jnp.ones((2, 7, 20))
batch, time, width = x.shape
heads = x.reshape(batch, time, 4, width // 4).swapaxes(1, 2)
print(heads.shape)
```
"""

import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from operator import mul
from typing import NamedTuple

from shapelint.plugin import Finding, Label, Rule, Severity, Span
from shapelint.plugin.trace import (
    Dimension,
    Graph,
    Operation,
    layouts_of,
    reshape_groups,
    show_shape,
)
from shapelint_rules.silent.axes.merges import merged_otherwise
from shapelint_rules.silent.axes.sizes import Claim, arguments_of, claims_of, is_plain, reads_shape
from shapelint_rules.silent.code.places import inner_functions, one_per_line, written_by_user

RULE = Rule("scrambled-reshape", Severity.WARNING, __doc__)


class Scramble(NamedTuple):
    operation: Operation
    span: Span
    held: list[int]  # the sizes that the elements really run over
    asked: list[int]
    moved: int  # a size that is in both
    before: set[Dimension]
    after: set[Dimension]


@RULE.on_trace
def check(graph: Graph) -> Iterator[Finding]:
    scrambles = [s for op in graph.operations if _is_reshape(op) for s in _scrambles(graph, op)]
    made = {dimension for scramble in scrambles for dimension in scramble.after}
    undone = {dimension for scramble in scrambles for dimension in scramble.before}
    findings = (
        _finding(scramble)
        for scramble in scrambles
        if not _is_harmless(graph, scramble, undone) and not _undoes(scramble, made, scrambles)
    )
    return one_per_line(chain(findings, merged_otherwise(graph, made | undone)))


def _is_harmless(graph: Graph, scramble: Scramble, undone: set[Dimension]) -> bool:
    return scramble.after <= undone and not any(map(layouts_of(graph).roles, scramble.after))


def _undoes(scramble: Scramble, made: set[Dimension], scrambles: list[Scramble]) -> bool:
    if not scramble.before <= made:
        return False
    first = next(s for s in scrambles if s.after & scramble.before or s is scramble)
    return first is not scramble


def _finding(scramble: Scramble) -> Finding:
    before, after = scramble.operation.inputs[0], scramble.operation.outputs[0]
    held, asked = show_shape(scramble.held), show_shape(scramble.asked)
    return Finding(
        f"reshaping `{before.type}` to `{show_shape(after.shape)}` scrambles the axis of size "
        f"{scramble.moved} instead of moving it",
        Label(scramble.span, f"the elements lie as `{held}`, and are read as `{asked}`"),
        help="reshape only to split or merge neighbouring axes, and `transpose` to reorder them",
    )


def _is_reshape(operation: Operation) -> bool:
    if operation.name != "reshape" or not operation.inputs or len(operation.outputs) != 1:
        return False
    if operation.kind == "host":
        return operation.span is not None
    called = inner_functions(operation)[:2]
    return (
        not operation.params.get("dimensions")
        and written_by_user(operation)
        and any("reshape" in function for function in called)
    )


def _scrambles(graph: Graph, operation: Operation) -> Iterator[Scramble]:
    before, after, span = operation.inputs[0], operation.outputs[0], operation.span
    assert span is not None
    if _is_skew(operation):
        return
    for olds, news in reshape_groups(before.shape, after.shape):
        arguments = arguments_of(graph, span, after.rank) if len(news) > 1 else None
        if arguments is None:
            continue
        layouts = layouts_of(graph)
        given = [d for d in (layouts[before][axis] for axis in olds) if d]
        factors = [factor.size for d in given for factor in d.factors or (d,)]
        held, asked = [d.size for d in given], [after.shape[axis] for axis in news]
        if len(held) == 1 and sorted(factors) == sorted(asked) and reads_shape(graph, span):
            held = factors  # an earlier merge, undone in another order
        moved = [at for at in range(len(asked)) if _is_moved(held, asked, at)]
        if factors == asked or _is_regrouping(factors, asked, given):
            continue
        plain, rejoins = [is_plain(arguments[axis]) for axis in news], _rejoins(given, asked)
        size = next((asked[at] for at in moved if rejoins or _is_meant(held, asked, at, plain)), 0)
        if not size and len(given) > 1:
            claims = claims_of(graph, span, [arguments[axis] for axis in news])
            size = _misplaced(list(claims), given, asked)
        if size:
            made = {d.root for d in (layouts[after][axis] for axis in news) if d}
            yield Scramble(operation, span, held, asked, size, {d.root for d in given}, made)


def _is_skew(operation: Operation) -> bool:
    """Relative attention shifts each row by one: it reshapes, drops a row, and reshapes back."""

    def drops_one(op: Operation | None) -> bool:
        if op is None or op.name not in ("slice", "dynamic_slice", "gather"):
            return False
        before, after = op.inputs[0].shape, op.outputs[0].shape
        return len(before) == len(after) and sum(before) == sum(after) + 1

    users, made = operation.outputs[0].users, operation.inputs[0].producer
    while made is not None and made.name == "broadcast_in_dim" and made.inputs[0].rank:
        made = made.inputs[0].producer
    return drops_one(made) or (len(users) == 1 and drops_one(users[0]))


def _rejoins(given: list[Dimension], asked: list[int]) -> bool:
    """Whether it asks for an axis back whose two parts have another between them."""
    if len(given) != 3:
        return False
    outer, between, inner = given
    is_cut = any([part.root for part in cut] == [outer.root, inner.root] for cut in outer.cuts)
    return is_cut and asked == [between.size, outer.size * inner.size]


def _misplaced(claims: list[Claim], given: list[Dimension], asked: list[int]) -> int:
    """The size of an old axis that is asked for by name, where its elements do not lie."""
    old, new = _borders([d.size for d in given]), _borders(asked)

    def holds(claim: Claim, at: int) -> bool:
        low, high = max(old[at], new[claim.axis]), min(old[at + 1], new[claim.axis + 1])
        return high == low * claim.size

    for claim in claims:
        alike = [c for c in claims if c.source.root is claim.source.root]
        places = [
            at
            for at, d in enumerate(given)
            if d.root is claim.source.root and d.size == claim.source.size
        ]
        is_named = claim.size > 1 and asked[claim.axis] % claim.size == 0
        if is_named and places and not any(holds(c, at) for c in alike for at in places):
            return claim.source.size
    return 0


def _borders(sizes: Sequence[int]) -> list[int]:
    return list(accumulate(sizes, mul, initial=1))


def _is_moved(held: list[int], asked: list[int], at: int) -> bool:
    """Whether `asked[at]` has the size of an old axis, but runs over the elements of several."""
    start, end = _borders(asked)[at : at + 2]
    places = [place for place, size in zip(_borders(held), held, strict=False) if size == asked[at]]
    is_within_one = any(
        start % low == 0 and high % end == 0 for low, high in pairwise(_borders(held))
    )
    return bool(places) and not is_within_one and not {start, end} <= set(_borders(held))


def _is_regrouping(factors: list[int], asked: list[int], given: list[Dimension]) -> bool:
    """Whether the new axes are whole factors of earlier merges, in their order."""
    return len(factors) > len(given) and set(_borders(asked)) <= set(_borders(factors))


def _is_meant(held: list[int], asked: list[int], at: int, plain: list[bool | None]) -> bool:
    """Whether the size is the old axis's by intent. `[t, d]` to `[t // 2, 2 * d]` may be chance."""
    borders = sorted({*_borders(held), *_borders(asked)})
    if any(high % low for low, high in pairwise(borders)):  # no cutting of axes gives this shape
        return False not in plain or (len(held), len(asked)) != (2, 2)
    start, end = math.prod(asked[:at]), math.prod(asked[: at + 1])
    if not {start, end} & set(_borders(held)):  # the tail of one axis and the head of the next
        return True
    return all(plain) if len(held) == len(asked) == 2 else plain[at] is True
