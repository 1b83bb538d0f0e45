"""The calls that were under way at the crash, beside earlier ones that worked."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from shapelint.plugin import Label, Span
from shapelint.plugin.trace import Call, Crash, Value, operands_at, show_path

_MAX_TWINS = 3


class Change(NamedTuple):
    """An argument whose shape is not what it was."""

    name: str
    now: Value
    before: Value
    earlier: Call

    @property
    def at_init(self) -> bool:
        application = self.earlier.application
        return application is not None and application.kind == "init"

    @property
    def axes(self) -> set[tuple[Value, int | None]]:
        """Those of `now` that differ: all, if its rank does."""
        now, before = self.now, self.before
        if now.rank != before.rank:
            return {(now, axis) for axis in (None, *range(now.rank))}
        return {(now, axis) for axis, size in enumerate(now.shape) if size != before.shape[axis]}

    @property
    def label(self) -> Label | None:
        when = "at init" if self.at_init else "in an earlier call that worked"
        span = call_site(self.earlier.application or self.earlier)
        return Label(span, f"`{self.name}` was `{self.before.type}` {when}") if span else None


def call_site(call: Call) -> Span | None:
    """A function of the user's reports from within; what matters is who called it."""
    spans = call.stack.user_spans if call.stack else []
    return next(iter(spans[call.kind == "function" :]), None)


def is_swapped(crash: Crash, call: Call, parameter: str) -> bool:
    """Whether the parameter got the variable that is named after another one."""
    taken, span = [path[0] for path in call.inputs if len(path) == 1], call_site(call)
    given = operands_at(crash.graph, span) if span else []
    names = [crash.graph.text(argument.span) for argument in given if argument.arrays]
    passed = dict(zip(taken, names, strict=False)).get(parameter, parameter)
    return passed != parameter and sorted(taken) == sorted(names)


def failing_calls(crash: Crash) -> list[Call]:
    """Outermost first."""
    functions = [frame.call for frame in crash.frames if frame.call is not None]
    return sorted({*functions, *crash.calls}, key=lambda call: call.index)


def changes(crash: Crash) -> list[Change]:
    """The outermost call comes first, and is compared with its latest twin first."""
    failing = failing_calls(crash)
    return [
        Change(show_path(path), now, earlier.inputs[path], earlier)
        for call in failing
        for earlier in islice(_twins(crash, call, failing), _MAX_TWINS)
        for path, now in call.inputs.items()
        if path in earlier.inputs and earlier.inputs[path].shape != now.shape and not now.parameter
    ]


def _twins(crash: Crash, call: Call, failing: list[Call]) -> Iterator[Call]:
    kinds = ("init", "apply") if call.kind == "apply" else (call.kind,)
    for other in reversed(crash.earlier_calls):
        is_alike = (other.name, other.method, other.path) == (call.name, call.method, call.path)
        # Two functions may have one name, and these frameworks' paths are relative.
        is_relative = call.path and call.framework in ("nnx", "equinox")
        is_there = other.span == call.span or not (call.kind == "function" or is_relative)
        if is_alike and is_there and other.kind in kinds and not (other.error or other in failing):
            yield other
