"""Places and labels."""

from shapelint.plugin import Label, Span
from shapelint.plugin.trace import Crash, Value, history, names_of


def line_of(span: Span) -> tuple[str, int]:
    return span.path, span.line


def contains(outer: Span, inner: Span) -> bool:
    is_after = outer.path == inner.path and (outer.line, outer.column) <= (inner.line, inner.column)
    return is_after and (inner.end_line, inner.end_column) <= (outer.end_line, outer.end_column)


def at(span: Span | None, text: str) -> list[Label]:
    """A label, if there is a place for it."""
    return [Label(span, text)] if span else []


def made_at(value: Value, limit: int = 200) -> list[Label]:
    """The nearest lines of the user's that computed `value` or something of its shape."""
    alike = (source for source in history(value, limit) if source.shape == value.shape)
    made = ((each.producer.span, each.type) for each in alike if each.producer)
    return [Label(span, f"`{kind}` is made here") for span, kind in made if span]


def set_up(crash: Crash, text: str = "it is set up here") -> list[Label]:
    """Where the function that the failing expression calls was made or transformed."""
    return at(names_of(crash.graph).callee_definition(crash.here), text)
