"""The steps that are often left out, each of which would give an array the shape that is wanted."""

import math
from typing import NamedTuple

from shapelint.plugin.trace import Shape, Stop, show_shape
from shapelint_rules.causes.sides import Side


class Omission(NamedTuple):
    name: str
    code: str  # to write after the array
    before: Shape
    shape: Shape  # what that makes of it

    @property
    def text(self) -> str:
        change = f"`{show_shape(self.before)}` would become `{show_shape(self.shape)}`"
        return f"{self.name} may be missing here: {change}"


def omission(side: Side, stop: Stop) -> Omission | None:
    """The step that would mend `side`, if it were taken at `stop`."""
    shape, axis = stop.value.shape, stop.position
    if side.value is None or stop.value.parameter or stop.detours:
        return None
    if side.excess < 0:
        return _add_axes(side, shape) if len(shape) == side.value.rank else None
    if axis is None:
        return None
    if side.excess > 0:
        return None if stop.changes else _remove_axes(side, shape, axis)
    return _rearrange(side, shape, axis, stop.wanted) if stop.wanted else None


def missing_vmap(side: Side, stop: Stop) -> Omission | None:
    """If the call that is given the array would fit each of its rows."""
    shape = stop.value.shape
    fits = side.excess > 0 and stop.position == 0 and not (stop.changes or stop.detours)
    return Omission("a `vmap`", "", shape, shape[1:]) if fits and shape[0] > 1 else None


def _add_axes(side: Side, shape: Shape) -> Omission:
    """Each axis goes where the other array has its size; the new ones fill the gaps."""
    missing, rest, index = -side.excess, list(shape), []
    for size in side.like or [0] * missing:
        is_new = missing > 0 and (not rest or rest[0] not in (size, 1))
        index.append("None" if is_new else ":")
        missing -= is_new
        rest = rest[not is_new :]
    sizes = iter(shape)
    result = (*(1 if each == "None" else next(sizes) for each in index), *sizes)
    return Omission("a new axis", f"[{', '.join(index).rstrip(':, ')}]", shape, result)


def _remove_axes(side: Side, shape: Shape, first: int) -> Omission | None:
    axes = tuple(range(first, first + side.excess))
    if axes[-1] >= len(shape):
        return None
    kept = (*shape[:first], *shape[axes[-1] + 1 :])
    named = axes if len(axes) > 1 else first
    if all(shape[axis] == 1 for axis in axes):
        return Omission("a squeeze", f".squeeze({named})", shape, kept)
    if len(axes) > 1 and first == 1 and axes[-1] == len(shape) - 2:  # the positions of an image
        return _flatten(shape, first, len(shape))._replace(name="a flatten or a pool")
    return Omission("a pool or a reduction", f".mean(axis={named})", shape, kept)


def _rearrange(side: Side, shape: Shape, axis: int, wanted: int) -> Omission | None:
    if side.is_misplaced and wanted in shape and wanted != shape[axis]:
        order = list(range(len(shape)))
        order.insert(axis, order.pop(shape.index(wanted)))
        if side.like and sorted(side.like) == sorted(shape) and len(set(shape)) == len(shape):
            order = [shape.index(size) for size in side.like]
        code = f".transpose({', '.join(map(str, order))})" if len(shape) > 2 else ".T"
        return Omission("a transpose", code, shape, tuple(shape[each] for each in order))
    may_lose_axes = not (side.value and side.like) or len(side.like) < side.value.rank
    for start in reversed(range(axis + 1)) if may_lose_axes else ():
        for end in range(max(axis + 1, start + 2), len(shape) + 1):
            if math.prod(shape[start:end]) == wanted:
                return _flatten(shape, start, end)
    if shape[axis] == 1:
        repeated = (*shape[:axis], wanted, *shape[axis + 1 :])
        return Omission("a repeat", f".repeat({wanted}, axis={axis})", shape, repeated)
    return None


def _flatten(shape: Shape, start: int, end: int) -> Omission:
    result = (*shape[:start], math.prod(shape[start:end]), *shape[end:])
    sizes = (-1, *result[1:])  # the first axis is often a batch, whose size varies
    return Omission("a flatten", f".reshape({', '.join(map(str, sizes))})", shape, result)
