"""Parameters are set up to train, but no update reaches them.

The rule reports three contradictions. Gradients are computed at every step and no parameter at all
moves. A label of `optax.multi_transform` matches nothing, while other parameters get no update. Or
an optimizer holds a parameter that
reaches the loss only through `argmax`, `round` or the like, whose gradient is zero.
Parameters behind `stop_gradient`, or given `set_to_zero` while others train, are frozen on purpose
and left alone.

## Faulty

```python
import jax
import jax.numpy as jnp
import optax

params = {"trunk": jnp.ones((4, 6)), "head": jnp.ones((6, 2))}
labels = {name: "train" if name == "output" else "freeze" for name in params}
optimizer = optax.multi_transform({"train": optax.adam(0.1), "freeze": optax.set_to_zero()}, labels)
state = optimizer.init(params)


@jax.jit
def step(params, state, x):
    grads = jax.grad(lambda p: (jnp.tanh(x @ p["trunk"]) @ p["head"]).var())(params)
    updates, state = optimizer.update(grads, state, params)
    return optax.apply_updates(params, updates), state


for _ in range(3):
    params, state = step(params, state, jnp.ones((8, 4)))
```

## Fixed

```python
import jax
import jax.numpy as jnp
import optax

params = {"trunk": jnp.ones((4, 6)), "head": jnp.ones((6, 2))}
labels = {name: "train" if name == "head" else "freeze" for name in params}
optimizer = optax.multi_transform({"train": optax.adam(0.1), "freeze": optax.set_to_zero()}, labels)
state = optimizer.init(params)


@jax.jit
def step(params, state, x):
    grads = jax.grad(lambda p: (jnp.tanh(x @ p["trunk"]) @ p["head"]).var())(params)
    updates, state = optimizer.update(grads, state, params)
    return optax.apply_updates(params, updates), state


for _ in range(3):
    params, state = step(params, state, jnp.ones((8, 4)))
```
"""

import ast
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, count

from shapelint.plugin import Finding, Label, Rule, Severity, Span
from shapelint.plugin.step import (
    Array,
    Leaf,
    Node,
    Role,
    Steps,
    downstream,
    is_applied_update,
    is_count_of_an_optimizer,
    path_to,
    steps_of,
)
from shapelint.plugin.trace import Graph
from shapelint_rules.silent.code.places import elsewhere, one_per_line
from shapelint_rules.silent.code.syntax import syntax_of
from shapelint_rules.silent.weights.step_telling import (
    calls_named,
    function_at,
    path,
    subject,
    words_in,
)

RULE = Rule("never-updated", Severity.WARNING, __doc__, any_shapes=True)

_FLAT = {"round", "sign", "floor", "ceil"}
_ON_PURPOSE = {"stop", "sg", "frozen", "freeze", "fixed", "detach"}
_MAX_REACHED = 300


@RULE.on_trace
def check(graph: Graph) -> Iterator[Finding]:
    steps = steps_of(graph)
    by_line: dict[Span, list[Leaf]] = defaultdict(list)
    for leaf in steps.by_role[Role.FROZEN]:
        if leaf.update and leaf.update.span and is_applied_update(leaf.update):
            by_line[leaf.update.span].append(leaf)
    found = (_of_one_line(graph, steps, span, leaves) for span, leaves in by_line.items())
    return one_per_line(chain.from_iterable(found))


def _of_one_line(graph: Graph, steps: Steps, span: Span, leaves: list[Leaf]) -> Iterator[Finding]:
    cuts = [(leaf, way) for leaf in leaves if (way := cut_off(graph, leaf))]
    if cuts and (at := cuts[0][1][-1].span):
        way = cuts[0][1]
        yield Finding(
            f"{subject(graph, [leaf for leaf, _ in cuts], 'parameters')} never learn, "
            f"as they reach the loss only through `{way[-1].name}`",
            Label(at, "has no gradient"),
            elsewhere(at, (way[0].span, "uses them"), (span, "is given zeros for them")),
            help="use a soft or straight-through form, or `stop_gradient` to keep them fixed",
            flow=path((way[0].span, "uses them"), *way, (at, "the gradient ends here")),
        )
        return
    reading = {leaf.reader.span for leaf in leaves if leaf.reader}
    for leaf in steps.by_role[Role.PARAMETERS]:
        is_updated_here = leaf.update is not None and leaf.update.span == span
        if is_updated_here or (leaf.reader and leaf.reader.span in reading):
            yield from _idle_optimizer(graph, steps, span, leaves)
            return
    if any(node.scope.times > 1 and not node.phase for node in _updates(leaves)):
        choosing = ("multi_transform", "partition", "masked", "freeze", "selective_transform")
        built = next(calls_named(graph, *choosing, near=span), None)
        yield Finding(
            "gradients are computed, but every update is zero, so the model does not learn",
            Label(span, "adds zeros to every parameter"),
            elsewhere(span, (built, "chooses which parameters train")),
            help="check that the labels or the mask match the parameters' names, and the rate",
            flow=path((built, "gives every parameter a zero update"), (span, "adds zeros")),
        )


def _idle_optimizer(
    graph: Graph, steps: Steps, span: Span, frozen: list[Leaf]
) -> Iterator[Finding]:
    """One of the optimizers that the program lists counts its steps, and has nothing to move."""
    syntax, runs = syntax_of(graph), {node.scope.run for node in _updates(frozen)}
    listed = (
        at
        for at in calls_named(graph, "multi_transform", "partition", near=span)
        if any(call.args and isinstance(call.args[0], ast.Dict) for call in syntax.calls(at))
    )
    counts = (node for run in runs for node in run.nodes if is_count_of_an_optimizer(node))
    for node in counts:
        reached = downstream(node.outputs, lambda n, a: n.name != "merge" and a.size == 1)
        is_adam = any(array.made_by == "pow" for array in reached)
        if is_adam and all(array.size == 1 for array in reached) and (built := next(listed, None)):
            yield Finding(
                "one of these optimizers is given no parameter, "
                f"while {subject(graph, frozen, 'parameters')} get no update",
                Label(built, "has a label that matches nothing"),
                elsewhere(built, (node.span, "runs it on nothing"), (span, "adds zeros to those")),
                help="check that the labels match the parameters' names",
                flow=path((built, "chooses"), (node.span, "updates nothing"), (span, "adds zeros")),
            )
            return


def _updates(leaves: list[Leaf]) -> Iterator[Node]:
    return (new.node for leaf in leaves for new in leaf.new if new.node)


def cut_off(graph: Graph, leaf: Leaf) -> list[Node]:
    """The way from a parameter to a step without a gradient, if every way leads through one."""

    def has_gradient(node: Node) -> bool:
        return node.name not in _FLAT and any(output.is_float for output in node.outputs)

    def passes(node: Node, _: Array) -> bool:
        is_on_the_way = node.is_forward or node.name in ("to_device", "merge", "take_row")
        return next(looked_at) < _MAX_REACHED and is_on_the_way and has_gradient(node)

    looked_at = count()
    reached = downstream(leaf.old, passes)
    is_whole = next(looked_at) <= _MAX_REACHED
    if not is_whole or any(a.size == 1 and a.node and a.node.is_forward for a in reached):
        return []
    ends = [(a, n) for a in reached for n in a.users if n.is_forward and not has_gradient(n)]
    if not ends or any(array.made_by == "stop_gradient" for array in reached):
        return []
    way = [*(node for node in path_to(ends[0][0], reached) if node.is_forward), ends[0][1]]
    functions = {function_at(graph, span) for node in way for span in node.spans}
    return way if _ON_PURPOSE.isdisjoint(words_in(filter(None, functions))) else []
