"""Finds the arrays in a crash, and the axes on which they disagree."""

from collections.abc import Sequence
from itertools import combinations

from shapelint.plugin import Span
from shapelint.plugin.trace import Axis, Body, Crash, Value
from shapelint_rules.causes.labels import contains, line_of


def arrays_in(crash: Crash) -> list[Value]:
    """What the failing JAX function was given; else the library; else the user's expression."""
    if crash.operands:
        return crash.operands
    beneath = [frame for frame in crash.frames if frame.frame in crash.beneath_user]
    given = next((frame.arrays for frame in beneath if frame.arrays), None)
    return list(given.values()) if given else arrays_within(crash, crash.here)


def arrays_within(crash: Crash, span: Span) -> list[Value]:
    held = [site for site in crash.graph.sites if site.values and site.span.path == span.path]
    sites = [site for site in held if contains(span, site.span) and site.span != span]
    sites = sites or [site for site in held if site.span.line == span.line]
    inner = [s for s in sites if any(o is not s and contains(o.span, s.span) for o in sites)]
    return [site.values[-1] for site in sorted(sites, key=lambda s: s.span) if site not in inner]


def assigned_array(crash: Crash) -> Value | None:
    """The right-hand side of the assignment on the failing line."""
    sites = (s for s in crash.graph.sites if line_of(s.span) == line_of(crash.here))
    return next((site.values[-1] for site in sites if site.assigned and site.values), None)


def traced_by(crash: Crash) -> list[Body]:
    """The functions that a failing `scan`, `while_loop` or `cond` had traced, the latest first."""
    here = [crash.here, *crash.callers]
    return [b for b in reversed(crash.graph.bodies) if b.stack and b.stack.user_spans == here]


def broadcast_conflict(values: Sequence[Value]) -> list[Axis]:
    """Two axes that line up from the right, differ, and of which neither has size 1."""
    for one, other in combinations(values[:12], 2):
        for back in range(1, min(one.rank, other.rank) + 1):
            sizes = one.shape[-back], other.shape[-back]
            if sizes[0] != sizes[1] and 1 not in sizes:
                return [Axis(one, one.rank - back), Axis(other, other.rank - back)]
    return []


def listed(values: Sequence[Value], conjunction: str = "and") -> str:
    shown = [f"`{value.type}`" for value in values[:4]]
    return f" {conjunction} ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))
