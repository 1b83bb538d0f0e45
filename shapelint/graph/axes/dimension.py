"""An axis, as one of a class of axes that the program lines up with each other."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from enum import Flag, auto

from shapelint.graph.core.nodes import Shape


class Role(Flag):
    """What the model does along an axis. Along the batch it does none of these."""

    NONE = 0
    FEATURE = auto()  # a weight matrix has it
    MIXED = auto()  # contracted, convolved, sorted or indexed
    STEPPED = auto()  # a loop runs over it


class Dimension:
    """`factors` are the axes that a reshape merged into this very one, outermost first.

    `rejoins` says that they had been split from one axis before.
    `rival` is an axis that was lined up with this one, but merges the same sizes in another order.
    """

    __slots__ = ("_cuts", "_parent", "_splits", "factors", "rejoins", "rival", "roles", "size")

    def __init__(self, size: int, factors: tuple[Dimension, ...] = ()) -> None:
        self.size = size
        self.factors = factors
        self.roles = Role.NONE  # of the class, if this is its root
        self.rejoins = bool(factors) and _were_one_axis({factor.root for factor in factors})
        self.rival: Dimension | None = None
        self._parent = self
        self._cuts: set[tuple[Dimension, ...]] = set()
        self._splits = {tuple(f.size for f in factors): factors} if factors else {}

    @property
    def root(self) -> Dimension:
        """The same object for all the axes of a class."""
        node = self
        while node._parent is not node:
            node._parent = node._parent._parent
            node = node._parent
        return node

    @property
    def cuts(self) -> set[tuple[Dimension, ...]]:
        """Each way in which a reshape split some axis into this class and others."""
        return self.root._cuts

    def line_up(self, other: Dimension) -> None:
        """Join two axes whose items are combined one by one."""
        if self.factors and other.factors:
            ours, theirs = ([factor.size for factor in d.factors] for d in (self, other))
            if ours != theirs and sorted(ours) == sorted(theirs):
                self.rival, other.rival = other, self
        self.join(other)

    def join(self, other: Dimension) -> None:
        root, joined = self.root, other.root
        if root is joined:
            return
        joined._parent = root
        if joined.roles is not Role.NONE:  # arithmetic on flags is slow
            root.roles |= joined.roles
        root._cuts |= joined._cuts
        twins = [(root._splits.setdefault(key, fs), fs) for key, fs in joined._splits.items()]
        for ours, theirs in twins:
            for one, another in zip(ours, theirs, strict=True):
                one.join(another)

    def resized(self, size: int) -> Dimension | None:
        if size == self.size:
            return self
        other = fresh(size)
        if other is not None:
            self.join(other)
        return other

    def split(self, sizes: tuple[int, ...]) -> tuple[Dimension, ...]:
        splits = self.root._splits
        if sizes not in splits:
            splits[sizes] = parts = tuple(map(Dimension, sizes))
            for part in parts:
                part._cuts.add(parts)
        return splits[sizes]

    def family(self) -> list[Dimension]:
        """The root of this class, and those of its parts at any depth."""
        found = [self.root]
        for root in found:
            parts = (part.root for split in root._splits.values() for part in split)
            found += [part for part in dict.fromkeys(parts) if part not in found]
        return found

    def leaves(self) -> list[Dimension]:
        return [root for root in self.family() if not root._splits]


def _were_one_axis(roots: set[Dimension]) -> bool:
    return any(roots >= {part.root for part in cut} for root in roots for cut in root.cuts)


Layout = tuple[Dimension | None, ...]  # an axis of size 1 has no class


def fresh(size: int) -> Dimension | None:
    return Dimension(size) if size > 1 else None


def reshape_groups(before: Shape, after: Shape) -> Iterator[tuple[list[int], list[int]]]:
    """The shortest runs of axes that hold the same elements, without the axes of size 1."""
    if math.prod(before) != math.prod(after) or 0 in before:
        return
    old = iter([axis for axis, size in enumerate(before) if size > 1])
    new = iter([axis for axis, size in enumerate(after) if size > 1])
    for first in old:
        olds, news, have, placed = [first], [], before[first], 1
        while have != placed:
            if placed < have:
                news.append(next(new))
                placed *= after[news[-1]]
            else:
                olds.append(next(old))
                have *= before[olds[-1]]
        yield olds, news


def reshaped(layout: Layout, before: Shape, after: Shape) -> Layout:
    result = [fresh(size) for size in after]
    for olds, news in reshape_groups(before, after):
        given = [d for d in (layout[axis] for axis in olds) if d is not None]
        if len(olds) == len(news) == 1:
            result[news[0]] = given[0]
            continue
        factors = [factor for d in given for factor in d.factors or (d,)]
        sizes = [after[axis] for axis in news]
        dealt = _deal(factors, sizes) or _deal(given, sizes)
        for axis, pieces in zip(news, dealt, strict=False):
            result[axis] = pieces[0] if len(pieces) == 1 else Dimension(after[axis], tuple(pieces))
    return tuple(result)


def _deal(factors: Sequence[Dimension], sizes: Sequence[int]) -> list[list[Dimension]]:
    """The pieces of `factors` that make up each size; nothing if they cannot be cut so."""
    pending = list(factors)[::-1]
    dealt: list[list[Dimension]] = []
    for wanted in sizes:
        dealt.append([])
        while wanted > 1:
            piece = pending.pop()
            if wanted % piece.size:
                if piece.size % wanted:
                    return []
                piece, rest = piece.split((wanted, piece.size // wanted))
                pending.append(rest)
            dealt[-1].append(piece)
            wanted //= piece.size
    return dealt
