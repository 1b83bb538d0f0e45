"""The edit that the wanted shape dictates at a suspect. None is searched for."""

import re

from shapelint.plugin import Edit, Fix, Span
from shapelint.plugin.trace import Graph, operands_at
from shapelint_rules.causes import features
from shapelint_rules.causes.labels import contains
from shapelint_rules.causes.suspects import Kind, Suspect

_UNDONE = (features.spoils_the_size, features.spoils_the_rank_or_dtype, features.lacks_a_transpose)
_BRACKETED = re.compile(r"\([^()\[\]]*\)|\[[^()\[\]]*\]")


def repair(suspect: Suspect) -> Fix | None:
    """An edit keeps to one line, so that every other place stays where it was."""
    graph, clue = suspect.trail.crash.graph, suspect.clue
    span = clue.holder.span if clue else suspect.label.span
    text = _replacement(graph, suspect, span) if span.line == span.end_line else ""
    if not text:
        return None
    return Fix(f"write `{text}` for `{graph.text(span)}`", (Edit(span, text),), safe=False)


def _replacement(graph: Graph, suspect: Suspect, span: Span) -> str:
    code, clue, stop = graph.text(span), suspect.clue, suspect.stop
    if suspect.instead:
        return suspect.instead
    if suspect.kind is Kind.CALL:
        return _under_vmap(graph, span, suspect.omission.before[0]) if suspect.omission else ""
    if clue is not None:
        is_free = code.isdigit() and code != "1" and not features.makes_data(suspect)
        return str(clue.wanted) if clue.wanted and is_free else ""
    if suspect.kind is Kind.STEP and stop and stop.step and any(f(suspect) for f in _UNDONE):
        given = (part.value for part in stop.step.parts if part.size == stop.wanted)
        before = next(given, stop.step.before)
        inside = [s.span for s in graph.sites_like(before)] if before else []
        inside = [each for each in inside if contains(span, each) and each != span]
        is_list = code.startswith("[")  # `[obs]` may be undone, but `stack([a, b])` not
        inside = [each for each in inside if is_list or not graph.text(each).startswith("[")]
        if inside and not stop.step.is_in_library:
            return graph.text(inside[0])
    if suspect.omission and suspect.omission.before and graph.site_at(span):
        return f"{code if _is_primary(code) else f'({code})'}{suspect.omission.code}"
    return ""


def _under_vmap(graph: Graph, call: Span, rows: int) -> str:
    """`f(w, x)` as `jax.vmap(f, (None, 0))(w, x)`. It maps each array that has these rows."""
    given = [operand for operand in operands_at(graph, call) if operand.span > call]
    arguments = f"({', '.join(graph.text(each.span) for each in given)})"
    callee, is_positional, _ = graph.text(call).rpartition(arguments)
    axes = [0 if any(v.shape[:1] == (rows,) for v in each.arrays) else None for each in given]
    in_axes = f", {tuple(axes)}" if None in axes else ""
    return f"jax.vmap({callee}{in_axes}){arguments}" if is_positional and 0 in axes else ""


def _is_primary(code: str) -> bool:
    """Whether a method call can follow it without brackets."""
    while (shorter := _BRACKETED.sub("_", code)) != code:
        code = shorter
    return re.fullmatch(r"[\w.]+", code) is not None
