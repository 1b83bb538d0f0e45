"""Draws that the graph holds once, but that run again and again from a key that never changes."""

import ast
from collections import Counter
from collections.abc import Iterator

from shapelint.plugin import Finding, Label, Span
from shapelint.plugin.trace import Frame, Graph, Operation, Value, training_of
from shapelint_rules.silent.axes.batch import batches_of
from shapelint_rules.silent.code.places import (
    elsewhere,
    inner_functions,
    user_frames,
    written_by_user,
)
from shapelint_rules.silent.code.syntax import syntax_of
from shapelint_rules.silent.randomness.keys import Draw, Keys, is_key

_MIN_STEPS = 3


def dropped_alike(graph: Graph, keys: Keys) -> Iterator[Finding]:
    """Dropout in a jitted training step whose key is a constant. Other draws may be meant so."""
    calls = [op for op in graph.operations if op.functions and op.functions[0].results and op.stack]
    runs = Counter(tuple(op.functions[0].results) for op in calls)
    steps = {
        op.stack.user
        for op in calls
        if op.stack and runs[tuple(op.functions[0].results)] >= _MIN_STEPS
    }
    for key, (draw, *_) in keys.draws.items():
        sampler, seeding = draw.sampler, key.root.producer
        if draw.operation is not sampler or not keys.is_constant(key) or not _is_dropout(sampler):
            continue
        frames = user_frames(sampler.stack)
        step = next((frame for frame in frames if frame in steps), None)
        if step and frames[0].span and sampler.outputs[0] in training_of(graph).reaches_loss:
            span = seeding.span if seeding and seeding.span else frames[0].span
            yield Finding(
                "every training step drops the same units, because its random key is a constant",
                Label(span, "the same key at each step"),
                elsewhere(span, (frames[0].span, "draws the mask"), (step.span, "runs each step")),
                help="pass the step a new key each time, or fold the step's number into the key",
            )


def _is_dropout(sampler: Operation) -> bool:
    names = [*inner_functions(sampler), sampler.call.name if sampler.call else ""]
    names += [frame.function for frame in user_frames(sampler.stack)[:1]]
    return any(name.lower() == "dropout" for name in names)


def drawn_each_turn(graph: Graph, keys: Keys) -> Iterator[Finding]:
    """Draws in the body of a `scan` or `while_loop`, from a key that no turn changes."""
    loops = {
        op.stack.user: op
        for op in graph.operations
        if op.name in ("scan", "while") and op.functions and op.stack and written_by_user(op)
    }
    for draws in keys.draws.values() if loops else ():
        draw, root = draws[-1], draws[-1].key.root
        frames = user_frames(draw.operation.stack)
        loop = next((loops[frame] for frame in frames if frame in loops), None)
        span = draw.operation.span
        if loop is None or loop is draw.operation or span is None or not _is_fixed(root, loop):
            continue
        results = zip(loop.functions[-1].results, loop.outputs, strict=False)
        state = [r for r, output in results if r is not None and r.rank and r.type == output.type]
        if not training_of(graph).behind(state).isdisjoint(draw.operation.outputs):
            yield Finding(
                "every turn of the loop draws from the same random key",
                Label(span, "the same numbers each time"),
                elsewhere(
                    span,
                    (_carried_on(graph, loop, draw), "carries the old key on"),
                    (loop.span, "the loop does not advance the key"),
                ),
                help="give each turn a key of its own: loop over `jax.random.split(key, n)`",
            )


def _carried_on(graph: Graph, loop: Operation, draw: Draw) -> Span | None:
    """The `return` of the loop's body, if the key is in what it returns."""
    frames, syntax = user_frames(draw.operation.stack), syntax_of(graph)
    outer = loop.stack.user if loop.stack else None
    body = next((frame for frame in frames if frame.caller and frame.caller.user is outer), None)
    statement = syntax.statement(body.span) if body else None
    if body is None or statement is None:
        return None
    around = (node for node in syntax.enclosing(statement) if isinstance(node, ast.FunctionDef))
    function = next(around, None)
    if function is None or function.name != body.function:
        return None
    last = function.body[-1]
    calls = (node for node in ast.walk(function) if isinstance(node, ast.Call) and node.args)
    keys = {ast.dump(call.args[0]) for call in calls if "random" in ast.unparse(call.func)}
    is_returned = isinstance(last, ast.Return) and not keys.isdisjoint(
        map(ast.dump, ast.walk(last))
    )
    return syntax.span(body.path, last) if is_returned else None


def _is_fixed(root: Value, loop: Operation) -> bool:
    body = loop.functions[-1]
    if root in body.arguments and root.passed:
        carried = (r for r in body.results if r is not None and r.type == root.type)
        return root.type == root.passed[0].type and all(result is root for result in carried)
    return root in loop.inputs


def dropped_alike_in_a_batch(graph: Graph, keys: Keys) -> Iterator[Finding]:
    """Dropout under a `vmap` over the examples, whose key is not mapped with them."""
    maps = [op for op in graph.operations if op.kind == "link" and op.name == "map"]
    if not maps or not graph.losses:
        return
    training, mapped = training_of(graph), {value for op in maps for value in op.outputs}
    samplers = {draw.sampler.stack: draw.sampler for ds in keys.draws.values() for draw in ds}
    for sampler in filter(_is_dropout, samplers.values()):
        frames = sampler.stack.outward() if sampler.stack else ()
        *_, vmap = None, *(f for f in frames if f.owner == "jax" and f.function == "vmap_f")
        if vmap is None or vmap.span is None or sampler.outputs[0] not in training.reaches_loss:
            continue
        batch = next((op for op in maps if _maps_examples(graph, op, vmap)), None)
        if batch is None:
            continue
        sources = training.behind(sampler.inputs)
        made = (value.producer for value in sources if is_key(value))
        if mapped.isdisjoint(sources) and any(op and op.index < batch.index for op in made):
            yield Finding(
                "every example of the batch drops the same units, because they share a random key",
                Label(vmap.span, "maps the examples, but not the key"),
                elsewhere(vmap.span, (sampler.span, "draws one mask")),
                help="map over `jax.random.split(key, len(batch))` too",
            )


def _maps_examples(graph: Graph, mapping: Operation, vmap: Frame) -> bool:
    whole, users = mapping.inputs[0], mapping.outputs[0].users
    is_under = any(user.stack and vmap in user.stack.outward() for user in users)
    if not is_under or whole in training_of(graph).weights_only:
        return False
    return batches_of(graph).axis(whole) == int(mapping.params["axis"])
