"""Parameters that are meant to be frozen change at every step.

A zero gradient does not freeze a parameter: weight decay, or a penalty in the loss, still shrinks
it. And `optax.masked` does
not freeze the leaves that it leaves out: it passes their gradients on as updates, so they climb the
loss with a step size of one. Parameters that nothing reads, or that another step trains, are left
alone.

## Faulty

```python
import jax
import jax.numpy as jnp
import optax

params = {"trunk": jnp.ones((4, 6)), "head": jnp.ones((6, 2))}
optimizer = optax.masked(optax.adam(1e-2), {"trunk": False, "head": True})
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
parts = {"trunk": optax.set_to_zero(), "head": optax.adam(1e-2)}
optimizer = optax.multi_transform(parts, {"trunk": "trunk", "head": "head"})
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

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from shapelint.plugin import Finding, Label, Rule, Severity, Span
from shapelint.plugin.step import (
    COLLECTIVES,
    Array,
    Leaf,
    Node,
    Role,
    Steps,
    copied,
    downstream,
    is_applied_update,
    is_layer,
    original,
    path_to,
    steps_of,
    upstream,
)
from shapelint.plugin.trace import Graph
from shapelint_rules.silent.code.places import elsewhere, one_per_line
from shapelint_rules.silent.never_updated import cut_off
from shapelint_rules.silent.weights.step_telling import calls_named, path, subject

RULE = Rule("frozen-parameter-moves", Severity.WARNING, __doc__, any_shapes=True)

_PENALISING = {"mul", "add_any", "integer_pow", "broadcast_in_dim", "convert_element_type", "div"}
_DECAYING = ("adamw", "add_decayed_weights", "lamb", "lion", "lars", "adamaxw", "nadamw")


@RULE.on_trace
def check(graph: Graph) -> Iterator[Finding]:
    steps = steps_of(graph)
    return one_per_line(
        chain(_decayed(graph, steps), _penalised(graph, steps), _given_gradients(graph, steps))
    )


def _decayed(graph: Graph, steps: Steps) -> Iterator[Finding]:
    by_line: dict[Span, list[tuple[Leaf, Node]]] = defaultdict(list)
    for leaf in steps.by_role[Role.FROZEN]:
        span = leaf.update.span if leaf.update else None
        if span and (decay := _decay(steps, leaf)) and not cut_off(graph, leaf):
            by_line[span].append((leaf, decay))
    for span, found in by_line.items():
        leaf, decay = found[0]
        what = subject(graph, [leaf for leaf, _ in found], "parameters")
        built = next(calls_named(graph, *_DECAYING, near=span), None)
        freezing = ("stop_gradient", "zeros_like", "set_to_zero")
        stopped = next(
            calls_named(graph, *freezing, near=leaf.reader.span if leaf.reader else None), None
        )
        causes = (built, "decays every parameter"), (decay.span, "adds the decay")
        yield Finding(
            f"{what} get no gradient, but weight decay shrinks them at every step",
            Label(span, "moves them"),
            elsewhere(span, *causes, (stopped, "makes a gradient zero")),
            help="give them `optax.set_to_zero()` with `optax.multi_transform`, or mask the decay",
            flow=path((stopped, "their gradient is zero"), causes[1], (span, "moves them")),
        )


def _decay(steps: Steps, leaf: Leaf) -> Node | None:
    """The product that scales the old value, if the new one is less than all of it."""
    new = leaf.new[-1]
    weights = [w for term, w in steps.algebra.terms(new).items() if term in leaf.old]
    if not weights or weights[0] >= 1:
        return None
    behind = (array.node for array in steps.spine(new) if array.node and array.made_by == "mul")
    return next((n for n in behind if any(original(a) in leaf.old for a in n.inputs)), None)


def _penalised(graph: Graph, steps: Steps) -> Iterator[Finding]:
    """Decay that is written into the loss."""
    by_line: dict[Span, list[tuple[Leaf, Node]]] = defaultdict(list)
    for leaf in steps.by_role[Role.PARAMETERS]:
        gradients = [path_to(new, steps.graded)[0] for new in leaf.new if new in steps.graded]
        is_penalty = [_is_of_itself_alone(steps, leaf, node) for node in gradients]
        if is_penalty and all(is_penalty) and (layer := _layer_of(leaf)) and gradients[0].span:
            by_line[gradients[0].span].append((leaf, layer))
    for span, found in by_line.items():
        leaf, layer = found[0]
        what = subject(graph, [leaf for leaf, _ in found], "parameters")
        stopped = next(calls_named(graph, "stop_gradient", near=layer.span), None)
        moved = (leaf.update.span if leaf.update else None, "moves them")
        if stopped is not None:
            yield Finding(
                f"{what} get no gradient from the data, but a penalty shrinks them at every step",
                Label(span, "is their only gradient"),
                elsewhere(span, (stopped, "stops the other"), moved),
                help="leave the frozen parameters out of the penalty",
                flow=path((stopped, "stops their gradient"), (span, "penalises them"), moved),
            )


def _is_of_itself_alone(steps: Steps, leaf: Leaf, gradient: Node) -> bool:
    """Whether a gradient is a multiple of its parameter, and of nothing else."""
    pending, is_reached = list(gradient.inputs), False
    for array in pending:
        if array in leaf.old:
            is_reached = True
        elif steps.algebra.constant(array) is None:
            if array.node is None or array.made_by not in _PENALISING or len(pending) > 24:
                return False
            pending += array.node.inputs
    return is_reached and gradient.name in _PENALISING


def _layer_of(leaf: Leaf) -> Node | None:
    copies = downstream(leaf.old, lambda node, _: copied(node.outputs[0]) is not None)
    return next((n for a in copies for n in a.users if n.is_forward and is_layer(n)), None)


def _given_gradients(graph: Graph, steps: Steps) -> Iterator[Finding]:
    raw: dict[Span, list[tuple[Leaf, Array]]] = defaultdict(list)
    optimized: dict[Span, Node] = {}
    for leaf in steps.by_role[Role.PARAMETERS]:
        sums = (a.node for a in steps.spine(leaf.new[-1]) if a.node and a.made_by == "add")
        update = next(sums, None)
        if update is None or update.span is None:
            continue
        kept = [each for each in update.inputs if original(each) not in leaf.old]
        gradient = _gradient_as_it_is(steps, kept[0]) if len(kept) == 1 else None
        if gradient is not None and (is_applied_update(update) or update.span in optimized):
            raw[update.span].append((leaf, gradient))
        elif kept and (made := original(kept[0]).node) is not None:
            optimized[update.span] = made
    for span, found in raw.items():
        what = subject(graph, [leaf for leaf, _ in found], "parameters")
        made = found[0][1].node
        start = made.span if made else None
        passing = optimized[span].span if span in optimized else None
        masked = next(calls_named(graph, "masked", near=span), None) if passing else None
        yield Finding(
            f"{what} get their raw gradient as an update, so they climb the loss",
            Label(span, "adds the gradient, with a step size of one"),
            elsewhere(
                span,
                (masked, "lets the other leaves' gradients through"),
                (passing, "returns those gradients unchanged"),
            ),
            help="give them `optax.set_to_zero()` with `optax.multi_transform`"
            if passing
            else "apply the optimizer's updates, not the gradients",
            flow=path((start, "their gradient"), (passing, "passes unchanged"), (span, "is added")),
        )


def _gradient_as_it_is(steps: Steps, update: Array) -> Array | None:
    """The gradient that it is, when nothing clips it: neither negated nor scaled by a rate."""

    def inputs(node: Node) -> list[Array]:
        if node.is_backward:
            return []
        if node.name == "select_n":
            return steps.algebra.choices(node)
        is_mean = node.name == "div" and node.inputs[0].made_by in COLLECTIVES
        if is_mean or node.name in COLLECTIVES:
            return node.inputs[:1] if is_mean else node.inputs
        return node.inputs if copied(node.outputs[0]) else []

    behind = upstream([update], inputs)
    return next((a for a in behind if a.node and a.node.is_backward and a in steps.graded), None)
