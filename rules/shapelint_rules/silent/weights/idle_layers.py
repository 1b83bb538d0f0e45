"""Dropout and batch norm that stay in inference mode while the weights around them train."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace

from shapelint.plugin import Finding, Label, Span
from shapelint.plugin.step import Live, Role, idle_dropouts, stand_ins_of, steps_of
from shapelint.plugin.trace import Call, Frame, Graph, training_of
from shapelint_rules.silent.code.places import elsewhere, in_init, user_frames
from shapelint_rules.silent.code.syntax import syntax_of
from shapelint_rules.silent.weights.step_telling import (
    calls_named,
    function_at,
    head_of,
    path,
    words_in,
)

_TRAINING = {"train", "training", "is_training", "is_train", "enable_dropout"}
_INFERENCE = {"deterministic", "inference", "use_running_average", "eval", "is_eval"}
_FREEZING = {"frozen", "freeze", "pretrained", "finetune"}
_OUTCOMES = {
    "dropout": "this dropout is off for the whole of training, so it regularises nothing",
    "batch norm": "this batch norm never sees a batch's statistics, so it normalises nothing",
}


@dataclass
class _Idle:
    kind: str
    stack: Frame


def mode_flags(graph: Graph, span: Span) -> set[bool]:
    """The modes that the statement here asks for in so many words. True is training."""
    parts = head_of(syntax_of(graph).statement(span))
    return {
        node.value.value == (node.arg in _TRAINING)
        for part in parts
        for node in ast.walk(part)
        if isinstance(node, ast.keyword)
        and node.arg in _TRAINING | _INFERENCE
        and isinstance(node.value, ast.Constant)
        and isinstance(node.value.value, bool)
    }


def idle_in_training(graph: Graph, live: list[Live]) -> Iterator[Finding]:
    told: set[Span] = set()
    training = [(each, set(each.node.spans)) for each in live if each.node.is_forward]
    for idle in _candidates(graph) if graph.losses and graph.dry else ():
        grad = _differentiating_line(graph, idle.stack)
        if grad is None or grad in told or not _trains_whole_model(graph, grad):
            continue
        spans = idle.stack.user_spans
        alike = [e for e, at in training if e.kind == idle.kind and (grad in at or spans[0] in at)]
        finding = _left_off(graph, idle, alike) if alike else _never_on(graph, idle, grad)
        if finding is not None:
            told.add(grad)
            yield finding


def _candidates(graph: Graph) -> Iterator[_Idle]:
    for idle in idle_dropouts(graph):
        if idle.value in training_of(graph).has_gradient:
            yield _Idle("dropout", idle.stack)
    for call in graph.calls:
        if call.stack is None or call.kind not in ("module", "function") or in_init(call):
            continue
        if call.name == "BatchNorm" and _is_trained(graph, call) and _is_at_start(graph, call):
            yield _Idle("batch norm", call.stack)
    yield from _skipped_dropouts(graph)


def _is_trained(graph: Graph, call: Call) -> bool:
    return not training_of(graph).has_gradient.isdisjoint(call.outputs.values())


def _is_at_start(graph: Graph, call: Call) -> bool:
    """Whether it normalises by statistics that are still the constants that they were made as."""
    if stand_ins_of(graph).skipped:  # what was skipped may have loaded others
        return False
    steps, span = steps_of(graph), call.span
    roots = (n for n in steps.flow.nodes if n.name == "rsqrt" and n.is_forward and n.span == span)
    return any(steps.algebra.constant(root.inputs[0]) is not None for root in roots)


def _skipped_dropouts(graph: Graph) -> Iterator[_Idle]:
    """Dropout that is a function, as in Haiku, under an `if` on the mode that never held."""
    calls = [span for span in calls_named(graph, "dropout") if _is_guarded(graph, span)]
    if not calls:
        return
    trained = training_of(graph).has_gradient
    ran = {(f.path, f.position[0]) for op in graph.operations for f in user_frames(op.stack)}
    stacks = dict.fromkeys(
        op.stack for op in graph.operations if not trained.isdisjoint(op.outputs)
    )
    frames = dict.fromkeys(frame for stack in stacks for frame in user_frames(stack))
    for span in calls:
        function = function_at(graph, span)
        for frame in frames if function and (span.path, span.line) not in ran else ():
            if (
                frame.span
                and frame.path == span.path
                and function_at(graph, frame.span) is function
            ):
                yield _Idle("dropout", replace(frame, position=(span.line, span.line, -1, -1)))
                break


def _is_guarded(graph: Graph, span: Span) -> bool:
    syntax = syntax_of(graph)
    statement = syntax.statement(span)
    parent = next(syntax.enclosing(statement), None) if statement else None
    match parent:
        case ast.If(test=ast.Name(name), body=body) if statement in body:
            return name in _TRAINING
        case ast.If(test=ast.UnaryOp(ast.Not(), ast.Name(name)), body=body) if statement in body:
            return name in _INFERENCE
    return False


def _differentiating_line(graph: Graph, stack: Frame) -> Span | None:
    losses = {loss.stack.span for loss in graph.losses if loss.stack}
    return next((span for span in stack.user_spans if span in losses), None)


def _trains_whole_model(graph: Graph, grad: Span) -> bool:
    by_role = steps_of(graph).by_role
    trains, is_frozen = (
        any(leaf.reader and grad in leaf.reader.spans for leaf in by_role[role])
        for role in (Role.PARAMETERS, Role.FROZEN)
    )
    return trains and not is_frozen


def _never_on(graph: Graph, idle: _Idle, grad: Span) -> Finding | None:
    spans = idle.stack.user_spans
    inside = spans[: spans.index(grad) + 1]
    functions = list(filter(None, (function_at(graph, span) for span in inside)))
    if not _FREEZING.isdisjoint(words_in(functions)):
        return None
    asking = [span for span in inside if False in mode_flags(graph, span)]
    applying = next((span for span in inside if _is_prepared(graph, span, idle.kind)), None)
    if asking and applying is None:
        return None
    if idle.kind == "batch norm" and applying is None and _speaks_of_freezing(graph):
        return None
    switch = None if asking else _switch_near(graph, grad)
    call = applying or (inside[-2] if len(inside) > 2 else inside[-1])
    causes = (
        (switch, "switches to inference mode"),
        *((span, "asks for inference mode") for span in asking[:1]),
        (call, "runs the model for training"),
        *((span, "passes the mode on") for span in inside[1:-1]),
    )
    return Finding(
        _OUTCOMES[idle.kind],
        Label(spans[0], "is in inference mode"),
        elsewhere(spans[0], *causes),
        help="run the model in training mode where the loss is differentiated",
        flow=path((grad, "differentiates"), *causes[:-1][:2], (spans[0], "does nothing")),
    )


def _speaks_of_freezing(graph: Graph) -> bool:
    """Whether anything in the program asks for fixed statistics, as a layer's option may."""
    nodes = [node for _, node in syntax_of(graph).nodes()]
    options = (node for node in nodes if isinstance(node, ast.keyword) and node.arg in _INFERENCE)
    if any(getattr(option.value, "value", None) is True for option in options):
        return True
    return not _FREEZING.isdisjoint(words_in(n for n in nodes if isinstance(n, ast.Module)))


def _is_prepared(graph: Graph, span: Span, kind: str) -> bool:
    """Whether the call brings what only training mode needs: a key, or leave to update."""
    parts = head_of(syntax_of(graph).statement(span))
    options = (n for part in parts for n in ast.walk(part) if isinstance(n, ast.keyword))
    if kind == "dropout":
        return any(each.arg == "rngs" and "dropout" in words_in([each.value]) for each in options)
    return any(each.arg == "mutable" and "stats" in words_in([each.value]) for each in options)


def _switch_near(graph: Graph, span: Span) -> Span | None:
    return next(calls_named(graph, "eval", "inference_mode", "tree_inference", near=span), None)


def _left_off(graph: Graph, idle: _Idle, alike: list[Live]) -> Finding | None:
    """The same step had it on at first, and never again after an evaluation."""
    spans = idle.stack.user_spans
    same = [each.node.scope.run for each in alike if each.node.spans == spans]
    if len(same) < len({each.node.scope.run for each in alike}) or not same or not same[0].frame:
        return None
    last = max(run.last for run in same)
    later = (run for run in steps_of(graph).flow.runs if run.frame is same[0].frame)
    switch = _switch_near(graph, same[0].frame.span or spans[0])
    if switch is None or not any(run.first > last and run.count > 1 for run in later):
        return None
    step = (same[0].frame.span, "goes on training")
    return Finding(
        f"this {idle.kind} stays off after the first evaluation, for the rest of training",
        Label(spans[0], "is in inference mode"),
        elsewhere(
            spans[0], (switch, "switches to inference mode, and nothing switches back"), step
        ),
        help="switch back to training mode after each evaluation",
        flow=path((switch, "switches to inference mode"), step, (spans[0], "does nothing")),
    )
