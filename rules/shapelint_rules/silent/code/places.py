"""Where in the user's code an operation ran."""

from collections.abc import Iterable, Iterator

from shapelint.plugin import Finding, Label, Span
from shapelint.plugin.trace import Call, Frame, Operation


def one_per_line(findings: Iterable[Finding]) -> Iterator[Finding]:
    seen = set()
    for finding in findings:
        line = finding.primary.span.path, finding.primary.span.line
        if line not in seen:
            seen.add(line)
            yield finding


def elsewhere(primary: Span, *labels: tuple[Span | None, str]) -> tuple[Label, ...]:
    """The labels that have a line of their own."""
    lines = {(primary.path, primary.line): Label(primary)}
    for span, text in labels:
        if span is not None:
            lines.setdefault((span.path, span.line), Label(span, text))
    return tuple(lines.values())[1:]


def user_frames(stack: Frame | None) -> list[Frame]:
    """Innermost first."""
    return [frame for frame in stack.outward() if frame.owner == "user"] if stack else []


def inner_functions(operation: Operation) -> list[str]:
    """The functions between the user's line and the operation, outermost first."""
    return [frame.function for frame in operation.stack.beneath_user] if operation.stack else []


def written_by_user(operation: Operation) -> bool:
    """Whether the user's line called JAX itself, and not a library that did."""
    stack = operation.stack
    if stack is None or stack.user is None:
        return False
    return all(frame.owner != "library" for frame in stack.beneath_user)


def same_invocation(one: Frame, other: Frame) -> bool:
    return (one.caller, one.path, one.function) == (other.caller, other.path, other.function)


def in_init(call: Call | None) -> bool:
    return call is not None and any(outer.kind == "init" for outer in call.outward())


def outermost(call: Call) -> Call:
    """The call of the whole model."""
    *_, root = call, *(outer for outer in call.outward() if outer.kind != "function")
    return root
