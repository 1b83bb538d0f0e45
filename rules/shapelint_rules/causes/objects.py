"""The sides of a crash over a Python object: a `None`, a tuple, a missing key or a tree."""

import re
from collections.abc import Container, Iterable, Iterator

from shapelint.plugin import Label
from shapelint.plugin.trace import Call, Crash, Origin, operands_at
from shapelint_rules.causes.sides import Side


def operands(crash: Crash) -> list[Origin]:
    return operands_at(crash.graph, crash.here, crash.stack)


def any_operand(crash: Crash) -> list[Side]:
    return [Side(expression=operand) for operand in operands(crash)]


def wrong_objects(crash: Crash, *classes: str) -> list[Side]:
    """The operands of these classes, or of those that the error names; failing that, all."""
    if crash.raised("KeyError") and not crash.beneath_user:
        return [Side(expression=table, held=table.held) for table in operands(crash)[:1]]
    named = re.findall(r"\w+", re.sub(r"\bNone\b", "NoneType", crash.message[:600]))
    return list(_of_class(operands(crash), classes or named)) or any_operand(crash)


def _of_class(parts: Iterable[Origin], classes: Container[str]) -> Iterator[Side]:
    for part in parts:
        if part.held in classes and not part.held.endswith(("Tracer", "ArrayImpl")):
            yield Side(expression=part, held=part.held)
        else:
            yield from _of_class(part.parts(), classes)


def given_to(crash: Crash, call: Call) -> list[Side]:
    """The variables and the random streams of an `apply`: its first and its last argument."""
    parts = operands_at(crash.graph, call.span, call.stack) if call.span else []
    given = [part for part in parts if call.span and part.span > call.span]
    return [Side(expression=argument) for argument in given[:1] + given[1:][-1:]]


def removals(crash: Crash) -> list[Label]:
    """The call that popped the missing key from a dict."""
    popped = re.compile(rf"\.pop\(.{re.escape(crash.headline[1:-1])}.[,)]")
    spans = [site.span for site in crash.graph.sites] if crash.raised("KeyError") else []
    spans = [span for span in spans if popped.search(crash.graph.text(span))]
    return [Label(span, f"{crash.headline} is removed here") for span in spans[:1]]
