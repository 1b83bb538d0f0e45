"""The backward slice of an array: each place on the way to it, and the size wanted there."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from shapelint.graph.axes.story import Effect, Step, Story
from shapelint.graph.axes.walk import Axis
from shapelint.graph.core.graph import Graph
from shapelint.graph.core.nodes import Value
from shapelint.graph.variables.numbers import Clue, Numbers

_MAX_STOPS = 400  # of one axis: the nearest and the furthest
_MAX_CHANGES = 12
_MAX_DETOURS = 2
_MAX_PARTS = 3


class Stop(NamedTuple):
    """One array on the way."""

    value: Value
    position: int | None = None  # the axis that is followed
    wanted: int | None = None  # the size that it would have to have
    step: Step | None = None  # the user's expression that made it
    clues: tuple[Clue, ...] = ()  # the lines that gave that expression its numbers
    changes: int = 0  # how often its size changed between here and the start
    detours: int = 0  # it is a later part of a join, or its size was only copied


def slice_array(
    graph: Graph, value: Value, axes: Sequence[int], wanted: int | None, fault: str
) -> list[Stop]:
    """What lies behind `axes`, or behind all. The `fault` is in its "size", "rank" or "dtype"."""
    if fault == "dtype" or not value.rank:
        return list(_slice_type(graph, value, by_dtype=fault == "dtype"))
    starts = [Axis(value, axis) for axis in axes or reversed(range(value.rank))]
    stops = [stop for start in starts for stop in _slice_axis(graph, start, wanted)]
    # A sample from a buffer takes its sizes from the indices, but its rank from the buffer.
    alike = _slice_type(graph, value, by_dtype=False) if fault == "rank" else ()
    return stops + [stop for stop in alike if stop.step and stop.step.effect is Effect.CREATED]


def _slice_axis(
    graph: Graph, axis: Axis, wanted: int | None, changes: int = 0, detours: int = 0
) -> Iterator[Stop]:
    """Nearest first. A join subtracts its other parts from `wanted`, and a merge divides it."""
    story = Story(*axis)
    steps = {step.axis: step for step in story.steps}
    wanted_for = {axis.size: wanted}  # an axis that is split and merged again is wanted as before
    hops, sized = story.hops, 0
    if len(hops) > _MAX_STOPS:
        hops = [h for h in hops if h.axis in steps and steps[h.axis].effect is not Effect.KEPT]
        hops = [*story.hops[: _MAX_STOPS // 2], *hops[-_MAX_CHANGES:]]
    for hop in hops:
        size, step = hop.axis.size, steps.get(hop.axis)
        wanted = wanted_for.get(size)
        clues: tuple[Clue, ...] = ()
        if step is not None and step.effect.is_sizing:
            sized += 1
            if sized > _MAX_CHANGES and step is not story.steps[-1]:
                continue
            if step.effect not in (Effect.JOINED, Effect.MERGED, Effect.LOADED):
                clues = tuple(Numbers(graph).clues(step.span, step.stack, size, wanted))
        yield Stop(*hop.axis, wanted, step, clues, changes, detours)
        if hop.axis.value.parameter is not None:
            return
        if step is None or not step.effect.is_sizing:
            continue
        for indices in _selectors(step) if detours < _MAX_DETOURS else ():
            yield from _slice_axis(graph, indices, wanted, changes, detours + 1)
        changes += 1
        others = [(part, _carried(step, part, wanted)) for part in step.parts[:_MAX_PARTS]]
        for part, own in others[:1]:
            wanted_for.setdefault(part.size, own)
        measured = [(clue.measures, clue.wanted) for clue in clues if clue.measures]
        for other, own in (*others[1:], *measured[:2]) if detours < _MAX_DETOURS else ():
            yield from _slice_axis(graph, other, own, changes, detours + 1)


def _selectors(step: Step) -> list[Axis]:
    """In `x[:, indices]`, the size is that of the indices."""
    given = step.operation.inputs[1:] if step.operation and step.effect is Effect.RESIZED else []
    indices = (v for v in given if "int" in v.type.dtype and step.axis.size in v.shape)
    return [Axis(v, v.shape.index(step.axis.size)) for v in indices][:1]


def _carried(step: Step, part: Axis, wanted: int | None) -> int | None:
    size = step.axis.size
    if wanted is None or not size or not part.size:
        return None
    is_scaled = step.effect is Effect.MERGED or 0 in (size % part.size, part.size % size)
    if step.effect is Effect.JOINED or not is_scaled:
        return max(part.size + wanted - size, 0) or None
    return None if wanted * part.size % size else wanted * part.size // size


def _slice_type(graph: Graph, value: Value, *, by_dtype: bool) -> Iterator[Stop]:
    """For a fault that lies on no axis: the arrays behind `value` with its rank, or its dtype."""
    import networkx

    def is_alike(other: Value) -> bool:
        is_same = _narrowed(other) == _narrowed(value) if by_dtype else other.rank == value.rank
        return is_same and other.parameter is None

    behind = networkx.subgraph_view(graph.flow, filter_node=is_alike).reverse(copy=False)
    edges = networkx.bfs_edges(behind, value) if value in behind else ()
    for each in (value, *(source for _, source in islice(edges, _MAX_STOPS))):
        made = each.producer
        if made is None or made.span is None or made.functions:
            yield Stop(each)
            continue
        data = [v for v in made.inputs if v.producer or v.passed or v.rank]
        before = next((v for v in data if not is_alike(v)), None)
        effect = Effect.KEPT if data else Effect.CREATED
        if before is not None and (by_dtype or all(v.rank > each.rank for v in data)):
            effect = Effect.CAST if by_dtype else Effect.DROPPED
        step = Step(made.span, made.stack, effect, Axis(each, 0), before, [], made)
        yield Stop(each, step=step)


def _narrowed(value: Value) -> str:
    """JAX takes NumPy's 64 bits for 32."""
    return value.type.dtype.replace("64", "32")
