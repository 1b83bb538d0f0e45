"""The story of an axis: the lines of the user's that made, moved and resized it."""

import math
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import groupby, takewhile

from shapelint.findings import Label, Span
from shapelint.graph.axes.walk import Axis, Hop, walk
from shapelint.graph.core.frames import Frame
from shapelint.graph.core.nodes import Operation, Value, show_shape


class Effect(StrEnum):
    KEPT = "kept"
    MOVED = "moved"
    DROPPED = "dropped"  # another axis went
    RESIZED = "resized"
    JOINED = "joined"  # a sum of sizes
    MERGED = "merged"  # a product of sizes
    ADDED = "added"  # to an array that lacked it
    CREATED = "created"
    PARAMETER = "parameter"
    LOADED = "loaded"
    CAST = "cast"  # the dtype changed, and no axis

    @property
    def is_sizing(self) -> bool:
        return self not in (Effect.KEPT, Effect.MOVED, Effect.DROPPED)


@dataclass(eq=False)
class Step:
    """All that one expression of the user's did to the axis."""

    span: Span
    stack: Frame | None
    effect: Effect
    axis: Axis
    before: Value | None  # the array that went in
    parts: list[Axis]  # the axes that it came from
    operation: Operation | None

    @property
    def label(self) -> Label:
        return Label(self.span, self._text())

    @property
    def is_in_library(self) -> bool:
        """Whether a library's layer took it, and not the user's own call of JAX."""
        return bool(self.stack and any(f.owner == "library" for f in self.stack.beneath_user))

    @property
    def change(self) -> str:
        after = self.axis.value
        if self.before is None:
            return f"`{after.type}`"
        return f"`{show_shape(self.before.shape)}` becomes `{show_shape(after.shape)}`"

    def _text(self) -> str:
        after, change = self.axis.value, self.change
        size = self.axis.size if after.rank else None
        sizes = [str(part.size) for part in self.parts]
        match self.effect:
            case Effect.JOINED:
                return f"{size} is {' + '.join(sizes[:6])}{' + ...' * (len(sizes) > 6)}"
            case Effect.MERGED if math.prod(part.size for part in self.parts) != size:
                return f"the axis of size {size} is made here: {change}"
            case Effect.MERGED:
                return f"{size} is {' * '.join(sizes)}: {change}"
            case Effect.RESIZED:
                return f"{sizes[0]} becomes {size} here: {change}"
            case Effect.ADDED:
                return f"the axis of size {size} starts here: {change}"
            case Effect.MOVED:
                return f"the axes move here: {change}"
            case Effect.DROPPED:
                return f"an axis is dropped here: {change}"
            case Effect.CAST if self.before is not None:
                return f"`{self.before.type.short_dtype}` becomes `{after.type}` here"
            case Effect.CREATED if size is None:
                return f"`{after.type}` starts here"
            case Effect.CREATED:
                return f"size {size} starts here: `{after.type}`"
            case Effect.PARAMETER:
                return f"size {size} is from this layer's parameter `{after.type}`"
            case Effect.LOADED:
                return f"`{after.type}` is loaded here"
        return f"`{after.type}` here"


class Story:
    """`steps` run from the axis back to its origin."""

    def __init__(self, value: Value, axis: int) -> None:
        self.axis = Axis(value, axis % value.rank)
        self.hops = list(walk(self.axis))

    @property
    def values(self) -> set[Value]:
        return {hop.axis.value for hop in self.hops}

    @cached_property
    def steps(self) -> list[Step]:
        plain = list(takewhile(lambda hop: hop.axis.value.parameter is None, self.hops))
        placed = [(span, hop) for hop in plain if hop.operation and (span := hop.operation.span)]
        groups = groupby(placed, key=lambda each: each[0])
        steps = [_step(span, [hop for _, hop in group]) for span, group in groups]
        if len(plain) < len(self.hops):
            steps += self._parameter_step(self.hops[len(plain)].axis)
        return steps

    @property
    def origin(self) -> Step | None:
        """Where the axis got the size that it has."""
        return next((step for step in self.steps if step.effect.is_sizing), None)

    @property
    def flow(self) -> tuple[Label, ...]:
        lines = {(s.span.path, s.span.line, s.axis.value.shape): s.label for s in self.steps[::-1]}
        return tuple(lines.values())

    def _parameter_step(self, axis: Axis) -> list[Step]:
        parameter, began = axis.value.parameter, self.hops[-1].operation
        assert parameter is not None
        if began is not None and began.kind == "load" and began.span is not None:
            return [Step(began.span, began.stack, Effect.LOADED, axis, None, [], began)]
        first = parameter.first.value if parameter.first else None
        if first is not None and first is not axis.value and began is None:
            began = Story(first, axis.position).hops[-1].operation  # training hid the way back
        made = parameter.call.made
        built = began.stack if began is not None and began.kind == "parameter" else None
        stack = (None if parameter.is_declared_by_user else made) or built or parameter.stack
        array = began.params.get("made_as") if began is not None else None
        origin = array and Story(array, self.hops[-1].axis.position).origin
        stack = origin.stack if origin else stack  # a line of the module's own `__init__`
        if stack is None or stack.span is None:
            return []
        return [Step(stack.span, stack, Effect.PARAMETER, axis, None, [], began)]


def _step(span: Span, hops: list[Hop]) -> Step:
    axis, last = hops[0].axis, hops[-1]
    operation = last.operation
    assert operation is not None

    def step(effect: Effect, before: Value | None, parts: list[Axis]) -> Step:
        return Step(span, operation.stack, effect, axis, before, parts, operation)

    for hop in hops:
        if len(hop.sources) > 1 and hop.axis.size == axis.size:
            sizes = [source.size for source in hop.sources]
            one_array = len({source.value for source in hop.sources}) == 1
            is_product = math.prod(sizes) == axis.size and (one_array or sum(sizes) != axis.size)
            if is_product or (one_array and hop.operation and hop.operation.name == "reshape"):
                return step(Effect.MERGED, hop.sources[0].value, hop.sources)
            if sum(sizes) == axis.size:
                return step(Effect.JOINED, None, hop.sources)
    if not last.sources:
        if operation.kind in ("load", "parameter"):
            return step(Effect.LOADED if operation.kind == "load" else Effect.PARAMETER, None, [])
        grown = (v for v in operation.inputs if 0 < v.rank < last.axis.value.rank)
        before = next(grown, None)
        return step(Effect.ADDED if before else Effect.CREATED, before, [])
    source = last.sources[0]
    return step(_effect(source, axis), source.value, [source])


def _effect(source: Axis, axis: Axis) -> Effect:
    before, after = source.value.shape, axis.value.shape
    if source.size != axis.size:
        return Effect.RESIZED
    if len(after) < len(before):
        return Effect.DROPPED
    if sorted(before) == sorted(after) and source.position != axis.position:
        return Effect.MOVED
    return Effect.KEPT
