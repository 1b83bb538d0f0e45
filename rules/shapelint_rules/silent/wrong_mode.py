"""Dropout or batch statistics are live in an evaluation, or are off for the whole of training.

An evaluation in training mode gives noisy scores that are worse than the model, or that depend on
the batch. An evaluation is a pass over trained weights that serves no gradient, and that the
program calls one (`evaluate`, `val_loss`) or has partly switched to inference mode. Monte Carlo
dropout, which gives one input several masks, is left alone.

A dropout layer that has a rate and never runs in training regularises nothing, and a batch norm
whose statistics are never updated normalises nothing. They are left alone where the call asks for
inference mode and prepares for nothing else, where part of the model is frozen, and where the
statistics were loaded or trained before.

## Faulty

```python
import jax.numpy as jnp
import optax
from flax import nnx

rngs = nnx.Rngs(0)
model = nnx.Sequential(nnx.Linear(4, 8, rngs=rngs), nnx.Dropout(0.5, rngs=rngs))
optimizer = nnx.Optimizer(model, optax.sgd(0.1), wrt=nnx.Param)


def loss(model, x):
    return (model(x) ** 2).mean()


for _ in range(3):
    optimizer.update(model, nnx.grad(loss)(model, jnp.ones((8, 4))))
print("validation loss", loss(model, jnp.zeros((8, 4))))
```

## Fixed

```python
import jax.numpy as jnp
import optax
from flax import nnx

rngs = nnx.Rngs(0)
model = nnx.Sequential(nnx.Linear(4, 8, rngs=rngs), nnx.Dropout(0.5, rngs=rngs))
optimizer = nnx.Optimizer(model, optax.sgd(0.1), wrt=nnx.Param)


def loss(model, x):
    return (model(x) ** 2).mean()


for _ in range(3):
    optimizer.update(model, nnx.grad(loss)(model, jnp.ones((8, 4))))
model.eval()
print("validation loss", loss(model, jnp.zeros((8, 4))))
```
"""

import ast
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from shapelint.plugin import Finding, Label, Rule, Severity, Span
from shapelint.plugin.step import Live, evaluation_from, idle_dropouts, live_layers, steps_of
from shapelint.plugin.trace import Graph
from shapelint_rules.silent.code.places import elsewhere, one_per_line
from shapelint_rules.silent.code.syntax import syntax_of
from shapelint_rules.silent.weights.idle_layers import idle_in_training, mode_flags
from shapelint_rules.silent.weights.step_telling import (
    function_at,
    head_of,
    path,
    words_in,
    words_of,
)

RULE = Rule("wrong-mode", Severity.WARNING, __doc__, any_shapes=True)

_EVALUATING = {
    *("eval", "evaluate", "evaluation", "valid", "validate", "validation", "val", "test"),
    *("held", "holdout", "accuracy"),
}
_SAMPLING = {"mc", "monte", "uncertainty", "stochastic", "posterior", "variance"}
_ADAPTING = {"adapt", "tent", "recalibrate", "calibrate", "transductive"}
_OUTCOMES = {
    "dropout": "dropout is live in this evaluation, so its score is noisy and worse than the model",
    "batch norm": "batch norm uses the batch's own statistics in this evaluation, "
    "so its score depends on the batch",
}


@RULE.on_trace
def check(graph: Graph) -> Iterator[Finding]:
    steps = steps_of(graph)
    live = list(live_layers(steps)) if steps.read else []
    return one_per_line(chain(_live_in_evaluation(graph, live), idle_in_training(graph, live)))


def _live_in_evaluation(graph: Graph, live: list[Live]) -> Iterator[Finding]:
    training: dict[Span, set[Span]] = defaultdict(set)
    for layer in live:
        if layer.node.is_forward and (spans := layer.node.spans):
            training[spans[0]].update(spans)
    passes: dict[tuple[Span, ...], list[Live]] = defaultdict(list)
    for layer in live:
        spans = [] if layer.node.phase else layer.node.spans
        if spans and spans[0] in training:
            passes[tuple(span for span in spans if span not in training[spans[0]])].append(layer)
    for own, layers in passes.items():
        if own and not any(layer.is_repeated for layer in layers):
            yield from _of_one_pass(graph, own, layers[0])


def _of_one_pass(graph: Graph, own: tuple[Span, ...], layer: Live) -> Iterator[Finding]:
    """`own` is the part of its stack that no training pass has."""
    syntax, run = syntax_of(graph), layer.node.scope.run
    functions = [function for span in own if (function := function_at(graph, span))]
    # The outermost may be the training loop's own function.
    inner = [f for span in own[:-1] if (f := function_at(graph, span))]
    said = words_in(part for span in own for part in head_of(syntax.statement(span)))
    said = said.union(*(words_of(function.name) for function in inner))
    is_partial = any(set(own) <= set(idle.stack.user_spans) for idle in idle_dropouts(graph))
    if not is_partial and said.isdisjoint(_EVALUATING):
        return
    meant = said | words_in(inner) | {w for f in functions for w in words_of(f.name)}
    if not meant.isdisjoint(_SAMPLING if layer.kind == "dropout" else _ADAPTING):
        return
    attributes = {getattr(node, "attr", "") for function in inner for node in ast.walk(function)}
    if layer.kind == "dropout" and not attributes.isdisjoint(("std", "var")):
        return
    outside = run.frame.user_spans if run.frame else []
    is_staged = len(layer.node.spans) > len(outside)
    counted = outside if is_staged else []  # the tracer has seen what changes in those loops
    if layer.kind == "dropout" and any(_repeats(graph, span, span in counted) for span in own):
        return
    way = evaluation_from(steps_of(graph), layer)
    if way is None or not (way or (is_staged and _is_named(inner))):
        return
    spans = layer.node.spans
    asking = [span for span in spans[1:] if True in mode_flags(graph, span)]
    help = "switch the whole model" if is_partial else "switch the model"
    yield Finding(
        _OUTCOMES[layer.kind],
        Label(own[0], "runs the model in training mode"),
        elsewhere(
            own[0],
            (spans[0], f"{layer.kind} is live here"),
            *((span, "asks for training mode") for span in asking[:1]),
            *((span, "starts the evaluation") for span in own[1:]),
        ),
        help=f"{help} to inference mode for the evaluation, and back for training",
        flow=path(
            *((span, "evaluates") for span in own[::-1]),
            (spans[0], f"{layer.kind} is live"),
            *way,
            *((node.span, "is scored") for node in way[-1:]),
        ),
    )


def _is_named(functions: list[ast.FunctionDef]) -> bool:
    return any(not _EVALUATING.isdisjoint(words_of(function.name)) for function in functions)


def _repeats(graph: Graph, span: Span, is_counted: bool) -> bool:
    """Whether a loop runs this line again with nothing new but a key."""
    syntax = syntax_of(graph)
    statement = syntax.statement(span)
    if statement is None:
        return False
    inside = (node for part in head_of(statement) for node in ast.walk(part))
    loops = [
        n
        for n in (*inside, *syntax.enclosing(statement))
        if isinstance(n, ast.comprehension | ast.For)
    ]
    if not loops:
        return False
    over, target = words_in([loops[0].iter]), words_in([loops[0].target])
    if (
        not over.isdisjoint(("keys", "rngs", "samples", "passes", "draws"))
        or {"random", "split"} <= over
    ):
        return "epochs" not in over and "steps" not in over
    is_unused = "range" in over and target <= {"key", "seed", "k", "s"}
    return (
        is_unused and not is_counted and {"next", "epochs"}.isdisjoint(over | words_in([statement]))
    )
