"""The causes of JAX's own errors: a tracer used as a value, a leaked one, a donated array."""

import re

from shapelint.plugin import Edit, Fix, Label, Lead, Span
from shapelint.plugin.trace import Crash, Link, Origin, names_of, origins_at, show_shape
from shapelint_rules.causes.labels import at, contains
from shapelint_rules.causes.objects import operands


def traced_causes(crash: Crash) -> list[Label | Lead]:
    """Which argument of which transform, or which call of JAX, made the value a tracer."""
    graph = crash.graph
    parts = operands(crash) or origins_at(graph, crash.here, crash.stack)[:1]
    if graph.text(crash.here).endswith("]") and parts[0].held in ("ndarray", "list", "tuple"):
        return []  # a tracer may be an index, but only into an array of JAX's
    scalars = [part for part in parts if _is_scalar(part)]
    traced = [origin for part in scalars or parts for origin in part.slice("Tracer")]
    static: list[Label | Lead] = []
    transforms: list[Label] = []
    for given in (each for origin in traced for each in origin.behind()):
        call = next((span for span in crash.callers if contains(span, given.span)), None)
        if call and given.link is Link.PASSED and "Tracer" not in given.held:
            made = names_of(graph).callee_definition(call) or call
            transforms.append(Label(made, f"this makes a tracer of {given.subject}"))
            if _is_scalar(given) and re.search(r"jit|map", graph.text(made)):
                repair = _make_static(graph.text(made), made, given.subject)
                static += [Lead(transforms[-1], repair), given.label]
    computed = [
        Label(origin.span, f"this is a tracer: `{origin.callee}` runs under a transform")
        for origin in traced
        if origin.callee and "Tracer" in origin.held
        if not any(each.link is Link.RETURNED for each in origin.behind())
    ]
    return [*static, *computed, *transforms]


def _is_scalar(origin: Origin) -> bool:
    return not any(value.rank or value.type.is_key for value in origin.arrays)


def _make_static(code: str, transform: Span, subject: str) -> Fix | None:
    if "jit" not in code or "static_arg" in code or transform.line != transform.end_line:
        return None
    name = subject.strip("`")
    opened = f"{code[:-1]}, " if code.endswith(")") else f"{code}("
    edit = Edit(transform, f'{opened}static_argnames="{name}")')
    return Fix(f"make {subject} static", (edit,), safe=False)


def leak_causes(crash: Crash) -> list[Label]:
    """The lines that put a tracer where it outlives its function, the leaked type first."""
    graph, said = crash.graph, crash.message.replace(" ", "")
    kept = [s for s in graph.sites if "Tracer" in s.held and names_of(graph).escapes(s.span)]
    kept.sort(key=lambda s: not any(v.type.dtype + show_shape(v.shape) in said for v in s.values))
    return [Label(site.span, "a tracer is kept here, beyond its transform") for site in kept]


def donation_causes(crash: Crash, deletion: Span | None, how: str) -> list[Label]:
    """Who kept the array under a second name, and which call donated it."""
    graph = crash.graph
    parts = operands(crash) or origins_at(graph, crash.here, crash.stack)[:1]
    donated = re.findall(r"\w+", graph.text(deletion)) if deletion else []
    kept = [
        Label(origin.span, f"{origin.subject} keeps it, without a copy")
        for part in parts
        for origin in part.slice()
        if origin.link in (Link.ASSIGNED, Link.STORED, Link.ITEM) and not origin.callee
        if graph.text(origin.span).rpartition(".")[2] in donated
    ]
    made = names_of(graph).callee_definition(deletion) if deletion else None
    return [*kept[:1], *at(made, "this function donates it"), *at(deletion, f"it is {how} here")]
