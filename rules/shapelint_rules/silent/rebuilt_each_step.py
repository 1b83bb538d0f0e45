"""A layer is constructed inside a loop over time, so each step gets weights of its own.

In Haiku and in a compact Flax method, every construction makes new parameters. The model then grows
with the length of the sequence, and learns nothing that carries from one step to another. A loop
that stacks layers, or that gives each feature a layer, is left alone. In NNX and Equinox, the rule
reports a layer that is constructed in `__call__`, whose weights are new at every training step.

## Faulty

```python
import haiku as hk
import jax
import jax.numpy as jnp


def encode(xs):
    state = jnp.zeros((xs.shape[0], 8))
    for t in range(xs.shape[1]):
        _, state = hk.GRU(8)(xs[:, t], state)
    return state


print(list(hk.transform(encode).init(jax.random.key(0), jnp.ones((2, 5, 3)))))
```

## Fixed

```python
import haiku as hk
import jax
import jax.numpy as jnp


def encode(xs):
    cell = hk.GRU(8)
    state = jnp.zeros((xs.shape[0], 8))
    for t in range(xs.shape[1]):
        _, state = cell(xs[:, t], state)
    return state


print(list(hk.transform(encode).init(jax.random.key(0), jnp.ones((2, 5, 3)))))
```
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from shapelint.plugin import Finding, Label, Rule, Severity
from shapelint.plugin.trace import Call, Graph, Operation, Value, training_of
from shapelint_rules.silent.code.places import elsewhere, one_per_line, outermost
from shapelint_rules.silent.randomness.keys import is_sampler
from shapelint_rules.silent.weights.sharing import repeated_calls

RULE = Rule("rebuilt-each-step", Severity.WARNING, __doc__)

_MIN_STEPS = 3
_STATES = ("carry", "state", "prev_state", "hidden")
_CUTS = ("slice", "dynamic_slice", "gather", "unstack", "_unstack", "split", "<Subscript>", "view")


@RULE.on_trace
def check(graph: Graph) -> Iterator[Finding]:
    return one_per_line(chain(_findings(graph), _made_in_a_call(graph)))


def _made_in_a_call(graph: Graph) -> Iterator[Finding]:
    """In NNX and Equinox, a layer that the forward pass initialises belongs to no model."""
    drawing = set()
    for op in graph.operations if graph.losses else ():
        frame, call = op.stack.user if op.stack else None, op.call
        if frame is None or call is None or call.framework not in ("nnx", "equinox"):
            continue
        if is_sampler(op):
            drawing.add(frame)
        elif op.kind == "parameter" and frame in drawing and frame.span is not None:
            layer, _, array = op.name.partition(".")
            if (
                array in ("weight", "kernel", "embedding")
                and op.outputs[0] in training_of(graph).reaches_loss
            ):
                yield Finding(
                    f"`{layer}` is built again at each call of `{call.name}`, "
                    "so it is never trained",
                    Label(frame.span, "draws new weights"),
                    help="construct the layer in `__init__`",
                )


def _findings(graph: Graph) -> Iterator[Finding]:
    reported = set()
    for calls in _copies(graph):
        first = calls[0]
        cut = _cut_of_steps(graph, calls, len(calls)) or _cut_of_shared_cell(graph, calls)
        loop = cut or _rolled_out(graph, calls)
        if loop is None or first.made_at is None or loop.span in reported:
            continue
        reported.add(loop.span)  # a cell may be several layers
        step = f"takes one step of `{cut.inputs[0].type}`" if cut else "stacks the steps"
        yield Finding(
            f"`{first.name}` is built again for each of {len(calls)} steps, "
            "with new weights each time",
            Label(first.made_at, f"makes `{first.path[-1]}` to `{calls[-1].path[-1]}`"),
            elsewhere(first.made_at, (loop.span, step)),
            help="construct the layer once, before the loop, and call it in the loop",
        )


def _copies(graph: Graph) -> Iterator[list[Call]]:
    """Layers with weights that one line makes and one line calls, on inputs of one shape."""
    weighted = {c for p in graph.parameters if p.collection == "params" for c in p.call.outward()}
    groups: dict[object, dict[object, Call]] = defaultdict(dict)
    for call in graph.calls:
        if call.kind == "module" and call.made is not None and call in weighted:
            types = tuple(value.type for value in call.inputs.values())
            groups[call.parent, call.made, call.stack, types].setdefault(call.path, call)
    return (list(calls.values()) for calls in groups.values() if len(calls) >= _MIN_STEPS)


def _cut_of_steps(graph: Graph, calls: list[Call], count: int) -> Operation | None:
    """The operation that hands each of `calls` the next step of the model's input, if one does."""
    training = training_of(graph)
    cuts = []
    for earlier, later in pairwise(calls):
        # Each is fed the state that the one before it made, and a new piece of one array.
        fed, pieces = _look_back(graph, later.inputs.values(), earlier.position, count)
        if fed.isdisjoint(earlier.outputs.values()) or not pieces:
            return None
        cuts.append(pieces)
    sequences = set.intersection(*({_whole(piece) for piece in pieces} for pieces in cuts))
    data = set(outermost(calls[0]).inputs.values())
    for whole in sequences:
        steps = {piece for pieces in cuts for piece in pieces if _whole(piece) is whole}
        if len(steps) < len(cuts) or data.isdisjoint(training.behind([whole])):
            continue
        # In a stack of layers it is the other way round: data runs through, and state is cut up.
        start, _ = _look_back(graph, calls[0].inputs.values(), 0, count)
        if data.isdisjoint(start):
            return next(iter(steps)).producer
    return None


def _cut_of_shared_cell(graph: Graph, calls: list[Call]) -> Operation | None:
    """The cut of a cell that is shared, and takes turns with `calls` in one loop."""
    for steps in repeated_calls(graph):
        if steps[0].parent is calls[0].parent and len(steps) >= _MIN_STEPS and _is_cell(steps[0]):
            # Only the first few calls of one layer are on record.
            turns = sorted([*steps, *calls[: len(steps)]], key=lambda call: call.index)
            takes_turns = steps in (turns[::2], turns[1::2])
            cut = _cut_of_steps(graph, steps, len(calls)) if takes_turns else None
            if cut is not None and cut.inputs[0].rank > 2:  # a table's columns may have a head each
                return cut
    return None


def _rolled_out(graph: Graph, calls: list[Call]) -> Operation | None:
    """The stacking of all results, if each cell takes up the state of the one before it."""
    for earlier, later in pairwise(calls):
        state = {value for path, value in later.inputs.items() if path[0] in _STATES}
        if not _is_cell(later) or not state or not state <= set(earlier.outputs.values()):
            return None
    training = training_of(graph)
    for op in graph.operations[calls[-1].position :]:
        if op.name in ("stack", "concatenate") and len(op.inputs) == len(calls):
            is_new_axis = op.outputs[0].shape.count(len(calls)) > op.inputs[0].shape.count(
                len(calls)
            )
            last = training.behind(op.inputs[-1:])
            if is_new_axis and not last.isdisjoint(calls[-1].outputs.values()):
                return op
    return None


def _is_cell(call: Call) -> bool:
    return call.module.endswith((".recurrent", "._rnn"))


def _look_back(
    graph: Graph, values: Iterable[Value], since: int, steps: int
) -> tuple[set[Value], set[Value]]:
    """What `values` came from since an operation, and apart from that the steps of sequences."""
    training = training_of(graph)
    seen: set[Value] = set()
    pieces = set()
    pending = list(values)
    while pending:
        value = pending.pop()
        producer = value.producer
        if value in seen or value in training.weights_only:
            continue
        if _is_step(value, steps):
            pieces.add(value)
            continue
        seen.add(value)
        if producer is None or producer.index >= since or producer.name == "squeeze":
            pending += training.sources(value)
    return seen, pieces


def _is_step(value: Value, steps: int) -> bool:
    producer = value.producer
    if producer is None or producer.name not in _CUTS or not producer.inputs:
        return False
    whole, size = _whole(value), math.prod(value.shape)
    # A model that predicts the next step leaves out the last.
    return any(n in whole.shape and math.prod(whole.shape) == n * size for n in (steps, steps + 1))


def _whole(piece: Value) -> Value:
    assert piece.producer is not None
    return piece.producer.inputs[0]
