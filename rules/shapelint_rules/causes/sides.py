"""What a rule states of a crash: each thing that could be wrong, and what it would have to be."""

from collections.abc import Sequence
from itertools import combinations, zip_longest
from typing import NamedTuple

from shapelint.plugin.trace import Axis, Call, Frame, Origin, Shape, Value


class Side(NamedTuple):
    """An array that would have to differ in the size of an axis, in rank or in dtype.

    Without `value`, it is a `number` that an expression uses, or the object of an `expression`.
    """

    value: Value | None = None
    axes: tuple[int, ...] = ()  # those of the wrong size, or that should not be there
    size: int | None = None
    rank: int | None = None
    like: Shape | None = None  # the shape that it has to line up with
    wrong_dtype: bool = False
    number: int | str | None = None
    asked_at: Frame | None = None  # the expression that uses `number`, if not the failing one
    init: Call | None = None  # it is the example that this `init` was given
    expression: Origin | None = None
    held: str = ""  # the class of that object, if it is the class that is wrong

    @property
    def excess(self) -> int:
        """How many axes it has too many; negative if too few."""
        return self.value.rank - self.rank if self.value and self.rank is not None else 0

    @property
    def is_misplaced(self) -> bool:
        """Whether it has the wanted size on another axis, which has no partner of that size."""
        shape, like = self.value.shape if self.value else (), self.like or ()
        if self.size == 1 or len(self.axes) != 1 or (self.value and self.value.parameter):
            return False
        back = self.axes[0] - len(shape)
        partners = like[::-1] if like[back:][:1] == (self.size,) else ()
        pairs = zip_longest(shape[::-1], partners)
        return any(own == self.size != partner for own, partner in pairs)


def unequal_axes(one: Axis, other: Axis, *, aligned: bool = True) -> list[Side]:
    """Two axes that should have one size. If `aligned`, the arrays' other axes are paired too."""
    likes = (other.value.shape, one.value.shape) if aligned else (None, None)
    pairs = zip((one, other), (other, one), likes, strict=True)
    return [Side(a.value, (a.position,), b.size, like=like) for a, b, like in pairs]


def unequal_arrays(one: Value, other: Value) -> list[Side]:
    """Two arrays that should have one type."""
    if one.rank != other.rank:
        return [of_rank(a, b.rank, b.shape) for a, b in ((one, other), (other, one))]
    for axis in range(one.rank):
        if one.shape[axis] != other.shape[axis]:
            return unequal_axes(Axis(one, axis), Axis(other, axis))
    return [Side(one, wrong_dtype=True), Side(other, wrong_dtype=True)]


def of_rank(value: Value, rank: int, like: Shape | None = None) -> Side:
    """An array that should have `rank` axes. Its extra ones are those that `like` best lacks."""
    if value.rank <= rank:
        return Side(value, rank=rank, like=like)

    def likeness(extra: tuple[int, ...]) -> tuple[int, int]:
        kept = [size for axis, size in enumerate(value.shape) if axis not in extra]
        matches = sum(a == b for a, b in zip(kept, like or (), strict=False))
        return matches, sum(value.shape[axis] == 1 for axis in extra)

    extra = max(reversed([*combinations(range(value.rank), value.rank - rank)]), key=likeness)
    is_known = like is not None or not rank or likeness(extra)[1]
    return Side(value, extra if is_known else (), rank=rank, like=like)


def unfit(value: Value, axes: Sequence[int] = (), asked: Sequence[int] = ()) -> list[Side]:
    """An array whose `axes` do not fit the numbers that the failing expression `asked` for."""
    is_clear = len(axes) == len(asked) == 1
    size, wanted = (asked[0], value.shape[axes[0]]) if is_clear else (None, None)
    numbers = [Side(size=wanted, number=number) for number in asked]
    return [Side(value, tuple(axes), size), *numbers]
