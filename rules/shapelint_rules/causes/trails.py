"""Slices each side of a crash."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from shapelint.plugin import Span
from shapelint.plugin.trace import Crash, Link, Stop, history, names_of, numbers_of, slice_array
from shapelint_rules.causes.calls import Change, changes
from shapelint_rules.causes.labels import line_of
from shapelint_rules.causes.sides import Side, of_rank


class Trail:
    """One side, with its slice: the arrays, the numbers or the objects behind it."""

    def __init__(self, crash: Crash, side: Side, changed: Iterable[Change]) -> None:
        self.crash, self.side = crash, side
        self.others: list[Trail] = []
        self.stops = _arrays_behind(crash, side)
        self.steps = [stop.step for stop in self.stops if stop.step]
        self.axes = {(stop.value, stop.position) for stop in self.stops}
        self.origins = side.expression.slice(side.held) if side.expression else []
        self.clues = []
        if side.number is not None and (stack := side.asked_at or crash.stack) and stack.span:
            self.clues = numbers_of(crash.graph).clues(stack.span, stack, side.number, side.size)
        holders = (clue.holder for stop in self.stops for clue in stop.clues)
        self.places = {origin.place for origin in (*self.origins, *holders)}
        # How it differs from an earlier call that worked.
        self.change = next((c for c in changed if not self.axes.isdisjoint(c.axes)), None)

    @cached_property
    def lines(self) -> set[tuple[str, int]]:
        """Those on the stack of the crash, or of a step."""
        stacks = filter(None, (self.crash.stack, *(step.stack for step in self.steps)))
        return {line_of(span) for stack in stacks for span in stack.user_spans}

    @cached_property
    def working_lines(self) -> set[tuple[str, int]]:
        """The lines that the array came through when it had the right shape."""
        stops = _arrays_behind(self.crash, Side(self.change.before)) if self.change else []
        sites = (site for stop in stops for site in self.crash.graph.sites_like(stop.value))
        spans = (*(site.span for site in sites), *(stop.step.span for stop in stops if stop.step))
        return set(map(line_of, spans))

    @cached_property
    def last_chance(self) -> Span | None:
        """The last `return` of the array in the shape that it began with: a step belongs there."""
        graph = self.crash.graph
        own = [s.value for s in self.stops if not (s.changes or s.detours or s.position is None)]
        sites = (site for v in own if v.shape == own[-1].shape for site in graph.sites_like(v))
        spans = (site.span for site in sites if line_of(site.span) not in self.working_lines)
        return next((span for span in spans if names_of(graph).use_of(span) is Link.RETURNED), None)


def trails_of(crash: Crash, sides: Sequence[Side]) -> list[Trail]:
    """An argument whose rank is not what it was in an earlier call is a side too."""
    changed = changes(crash)
    init = next((side.init for side in sides if side.init), None)
    sources = {source for side in sides if side.value for source in history(side.value, 2_000)}
    reranked = [c for c in changed if c.now.rank != c.before.rank and c.now in sources]
    for change in reranked[:1]:
        sides = [*sides, of_rank(change.now, change.before.rank, change.before.shape)]
        if init is not None and change.at_init:
            sides += [of_rank(change.before, change.now.rank, change.now.shape)._replace(init=init)]
    trails = [Trail(crash, side, changed) for side in sides]
    for one in trails:
        one.others = [t for t in trails if t is not one and t.side.excess * one.side.excess <= 0]
    return trails


def _arrays_behind(crash: Crash, side: Side) -> list[Stop]:
    value, axes = side.value, side.axes
    if value is None:
        return []
    if side.excess and axes:  # of two neighbours of one size, either may be the extra one
        beside = (axes[0], axes[0] - 1)
        axes = tuple(a for a in beside if a >= 0 and value.shape[a] == value.shape[axes[0]])
    fault = "dtype" if side.wrong_dtype else "rank" if side.excess else "size"
    return slice_array(crash.graph, value, axes, side.size, fault)
