"""Tells where a new value of the training state is let go."""

import ast
from collections.abc import Iterator

from shapelint.plugin import Finding, Label, Span
from shapelint.plugin.step import Lost, Role, lost_updates, steps_of
from shapelint.plugin.trace import Graph
from shapelint_rules.silent.code.places import elsewhere
from shapelint_rules.silent.code.syntax import syntax_of
from shapelint_rules.silent.weights.step_telling import (
    calls_named,
    function_at,
    is_beside_a_skipped_statement,
    is_in_a_loop,
    path,
    spans_within,
    words_in,
)

_OUTCOMES = {
    Role.PARAMETERS: "the new parameters are thrown away, so the model does not learn",
    Role.OPTIMIZER: "the new optimizer state is thrown away, so every step is like the first",
    Role.STATISTICS: "the new batch statistics are thrown away, so evaluation uses the first ones",
    Role.TARGET: "the new target network is thrown away, so targets come from the first weights",
    Role.AVERAGE: "the new moving average is thrown away, so it stays at the first weights",
}
_TIMING = {"time", "timeit", "perf", "benchmark", "bench", "profile", "profiler", "warmup", "warm"}


def lost_state(graph: Graph) -> Iterator[Finding]:
    """One finding for each step: the parameters, if they are lost with the rest."""
    told: set[object] = set()
    order = list(_OUTCOMES)
    for lost in sorted(lost_updates(steps_of(graph)), key=lambda each: order.index(each.role)):
        spans = lost.node.spans
        is_told = lost.node.scope.run in told or (lost.role, *spans) in told
        finding = None if is_told or not spans else _tell(graph, lost, spans)
        told.add((lost.role, *spans))
        if finding is not None:
            told.add(lost.node.scope.run)
            yield finding


def _tell(graph: Graph, lost: Lost, spans: list[Span]) -> Finding | None:
    syntax, frame = syntax_of(graph), lost.node.scope.run.frame
    outside = frame.user_spans if frame else []
    inside = spans_within(lost.node)
    is_staged = bool(inside)
    if lost.leaves_run and is_staged:
        candidates = _up_to_the_loop(graph, outside)
        default = candidates[0]
    else:
        candidates = inside or _up_to_the_loop(graph, spans)
        default = candidates[-1]
    dropping = next(((s, why) for s in candidates if (why := _drops(graph, s, lost))), None)
    if not lost.is_repeated:
        # Seen once, it is a fault only where a statement asks for the update and for nothing else.
        if not is_staged or not isinstance(syntax.statement(spans[0]), ast.Expr):
            return None
    elif lost.role is Role.PARAMETERS and _is_timed(graph, lost, outside):
        return None
    is_dropped_by_python = lost.leaves_run or not is_staged
    if is_dropped_by_python and not dropping and is_beside_a_skipped_statement(graph, outside):
        return None
    if _updates_a_copy(graph, lost, spans[0]):
        return _on_a_copy(graph, spans[0])
    span, why = dropping or (default, "the new value ends here")
    onward = None if lost.leaves_run and is_staged else _return_after(graph, span)
    reset = lost.old.node.span if lost.is_reset and lost.old.node else None
    labels = [
        (reset, "starts it afresh at each step"),
        (onward, "does not pass the new one on"),
        (_other_update(graph, lost, span), "updates the rest of the state"),
        (spans[0], "computes the new value"),
        *((each, "is the step") for each in outside[:1]),
    ]
    made = lost.old.node.span if lost.old.node else None
    return Finding(
        _OUTCOMES[lost.role],
        Label(span, why),
        elsewhere(span, *labels),
        help="make it once, before the loop, and carry the new value from step to step"
        if reset
        else "return the new value, and give it to the next step",
        flow=path(
            (made, "makes the old value"),
            (spans[0], "computes the new one"),
            (span, why),
            (onward or next(iter(outside), None), "the next step gets the old one"),
        ),
    )


def _up_to_the_loop(graph: Graph, spans: list[Span]) -> list[Span]:
    """Those from the innermost to the first that is in a loop."""
    looped = (index for index, span in enumerate(spans) if is_in_a_loop(graph, span))
    return spans[: next(looped, 0) + 1]


def _drops(graph: Graph, span: Span, lost: Lost) -> str:
    """How the statement lets a result go, if it can be seen to."""
    syntax = syntax_of(graph)
    statement = syntax.statement(span)
    if isinstance(statement, ast.Expr):
        is_in_place = any("nnx" in f.path or "ninjax" in f.path for f in lost.node.beneath_user)
        return "" if is_in_place else "its result is not assigned"
    if not isinstance(statement, ast.Assign):
        return ""
    scope = function_at(graph, span) or list(syntax.enclosing(statement))[-1]
    names = [n for n in ast.walk(scope) if isinstance(n, ast.Name)]
    read = {name.id for name in names if not isinstance(name.ctx, ast.Store)}
    targets = (n for target in statement.targets for n in ast.walk(target))
    unread = [n.id for n in targets if isinstance(n, ast.Name) and n.id not in read]
    return f"`{max(unread, key=len)}` is never read" if unread else ""


def _return_after(graph: Graph, span: Span) -> Span | None:
    function = function_at(graph, span)
    last = function.body[-1] if function else None
    return syntax_of(graph).span(span.path, last) if isinstance(last, ast.Return) else None


def _other_update(graph: Graph, lost: Lost, span: Span) -> Span | None:
    """Where the same function builds the state that does go on."""
    function = function_at(graph, span)
    if function is None or lost.role in (Role.PARAMETERS, Role.OPTIMIZER):
        return None
    calls = calls_named(graph, "apply_gradients", "replace", "_replace", near=span)
    inside = range(span.line, (function.end_lineno or 0) + 1)
    return next((call for call in calls if call.path == span.path and call.line in inside), None)


def _is_timed(graph: Graph, lost: Lost, outside: list[Span]) -> bool:
    """A benchmark repeats one step on one batch."""
    if any(sum(feed.arrays for feed in feeds) > 1 for feeds in lost.node.scope.run.feeds):
        return False
    syntax = syntax_of(graph)
    statements = filter(None, map(syntax.statement, outside))
    scopes = (
        next(n for n in syntax.enclosing(s) if isinstance(n, ast.FunctionDef | ast.Module))
        for s in statements
    )
    return not _TIMING.isdisjoint(words_in(list(scopes)[:2]))


def _updates_a_copy(graph: Graph, lost: Lost, span: Span) -> bool:
    frames = lost.node.beneath_user
    is_nnx = any(frame.package == "flax" and "nnx" in frame.path for frame in frames)
    return is_nnx and lost.role is Role.PARAMETERS and bool(_plain_jits(graph, span))


def _plain_jits(graph: Graph, span: Span) -> list[Span]:
    syntax = syntax_of(graph)
    statement = syntax.statement(span)
    around = syntax.enclosing(statement) if statement else ()
    functions = (node for node in around if isinstance(node, ast.FunctionDef))
    jits = (d for f in functions for d in f.decorator_list if "jax." in ast.unparse(d))
    return [syntax.span(span.path, jit) for jit in jits]


def _on_a_copy(graph: Graph, span: Span) -> Finding:
    copies = (
        _plain_jits(graph, span)[0],
        "its arguments are copies, and changes to them stay inside",
    )
    return Finding(
        "the updated weights never leave this traced function, so the model does not learn",
        Label(span, "updates a copy"),
        elsewhere(span, copies, (_return_after(graph, span), "does not return the new weights")),
        help="use `nnx.jit`, or return the model and the optimizer",
        flow=path(copies, (span, "updates a copy")),
    )
