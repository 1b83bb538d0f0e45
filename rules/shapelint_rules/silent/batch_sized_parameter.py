"""A parameter has the batch axis, so each slot of the batch learns values of its own.

The model then fits one batch size only, and an example's result depends on its place in the batch.
The rule follows the axis: a size that equals the batch size by chance is not reported, nor is a
table with a row for each example of one fixed data set, such as the codes of an auto-decoder.

## Faulty

```python
import flax.linen as nn
import jax
import jax.numpy as jnp


class Net(nn.Module):
    @nn.compact
    def __call__(self, x):
        positions = self.param("positions", nn.initializers.zeros, x.shape)
        return nn.Dense(3)((x + positions).mean(axis=1))


x = jnp.ones((8, 10, 4))
params = Net().init(jax.random.key(0), x)
jax.grad(lambda params: (Net().apply(params, x) ** 2).mean())(params)
```

## Fixed

```python
import flax.linen as nn
import jax
import jax.numpy as jnp


class Net(nn.Module):
    @nn.compact
    def __call__(self, x):
        positions = self.param("positions", nn.initializers.zeros, x.shape[1:])
        return nn.Dense(3)((x + positions).mean(axis=1))


x = jnp.ones((8, 10, 4))
params = Net().init(jax.random.key(0), x)
jax.grad(lambda params: (Net().apply(params, x) ** 2).mean())(params)
```
"""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

from shapelint.plugin import Finding, Label, Rule, Severity, Span
from shapelint.plugin.trace import (
    Graph,
    Parameter,
    Role,
    Story,
    Value,
    history,
    layouts_of,
    numbers_of,
    training_of,
)
from shapelint_rules.silent.axes.batch import batches_of
from shapelint_rules.silent.code.places import elsewhere, one_per_line, outermost
from shapelint_rules.silent.code.syntax import syntax_of

RULE = Rule("batch-sized-parameter", Severity.WARNING, __doc__)

_LOOK_BACK = 50  # values between a step's argument and the model's input
_PRODUCTS = ("dot_general", "conv_general_dilated")


@RULE.on_trace
def check(graph: Graph) -> Iterator[Finding]:
    if not graph.losses:
        return iter(())
    declared = filter(None, (_of_a_module(graph, p) for p in graph.parameters))
    return one_per_line(chain(declared, _of_a_plain_tree(graph)))


class Overlap(NamedTuple):
    data: Value
    batch: int  # the axis of the data
    own: int  # the axis of the weight


def _overlaps(graph: Graph, weight: Value, inputs: Iterable[Value]) -> Iterator[Overlap]:
    batches, layouts = batches_of(graph), layouts_of(graph)
    held = [batches.parts(dimension) for dimension in layouts[weight]]
    for data in inputs if any(held) and weight in training_of(graph).has_gradient else ():
        axis = batches.axis(data)
        if axis is None or data.rank < 2:
            continue
        own = next((a for a, p in enumerate(held) if p & batches.parts(layouts[data][axis])), None)
        if own is not None and weight.shape[own] == data.shape[axis]:
            yield Overlap(data, axis, own)


def _of_a_module(graph: Graph, parameter: Parameter) -> Finding | None:
    value = parameter.value
    if value is None or parameter.collection != "params":
        return None
    for overlap in _overlaps(graph, value, outermost(parameter.call).inputs.values()):
        spans = _declared_at(graph, parameter, value, overlap.own)
        is_sized = (_is_sized_by_data(graph, parameter, span, overlap.own) for span in spans)
        if spans and (
            _is_fed_batches(overlap.data)
            or (any(is_sized) and not _is_decoded_into(graph, value, overlap.data))
        ):
            return _finding(f"the parameter `{parameter.name}`", value, overlap, *spans)
    return None


def _of_a_plain_tree(graph: Graph) -> Iterator[Finding]:
    """Inputs are differentiated too, so the array must be made once, and outlast many batches."""
    training = training_of(graph)
    plain = [v for v in graph.values if v in training.differentiated and v.parameter is None]
    if not any(batches_of(graph).parts(d) for v in plain for d in layouts_of(graph)[v]):
        return
    given = [v for v in graph.values if v.passed and v.rank > 1 and v not in training.learned]
    inputs = [value for value in given if value in training.reaches_loss and _is_fed_batches(value)]
    for weight in plain:
        for overlap in islice(_overlaps(graph, weight, inputs), 1):
            made = Story(weight, overlap.own).hops[-1].operation
            if made is None or made.span is None or weight.shape == overlap.data.shape:
                continue  # or an adversarial change to the input
            is_new = made.kind == "jax" and not any(v.rank for v in made.inputs)
            again = (op for op in graph.operations if op.span == made.span and op.name == made.name)
            is_made_once = sum(op.outputs[0].shape == weight.shape for op in again) == 1
            if is_new and is_made_once and weight.passed and _is_beside_a_matrix(graph, weight):
                yield _finding("this weight", weight, overlap, made.span)


def _is_beside_a_matrix(graph: Graph, weight: Value) -> bool:
    """Whether it is trained with a model, unlike a plan that is optimised for each example."""
    training, layouts = training_of(graph), layouts_of(graph)
    return any(
        other.rank > 1 and all(Role.FEATURE in layouts.roles(d) for d in layouts[other] if d)
        for behind in (training.behind([loss.value]) for loss in graph.losses)
        if weight in behind
        for other in behind & training.differentiated
    )


def _finding(name: str, weight: Value, overlap: Overlap, span: Span, *others: Span) -> Finding:
    data, axis, own = overlap
    origin = Story(data, axis).origin
    return Finding(
        f"{name} has a value for each of the {data.shape[axis]} slots of the batch",
        Label(span, f"axis {own} of `{weight.type}` lines up with the batch"),
        elsewhere(
            span,
            *((other, "builds the module") for other in others),
            (origin.span if origin else None, f"the batch is axis {axis} of `{data.type}`"),
        ),
        help="leave the batch axis out of the parameter's shape, or give it size 1",
    )


def _declared_at(graph: Graph, parameter: Parameter, value: Value, axis: int) -> list[Span]:
    """NNX and Equinox make their arrays long before the call that uses them."""
    made = Story(value, axis).hops[-1].operation
    span = (made.span if made and made.kind == "parameter" else None) or parameter.span
    is_object = parameter.call.framework in ("nnx", "equinox")
    own = is_object and syntax_of(graph).attribute_made(parameter.call.name, parameter.path[-1])
    return [place for place in (own, span) if place]


def _is_fed_batches(data: Value) -> bool:
    fed = (v.passed for v in history(data, _LOOK_BACK) if v.passed and data.shape[0] in v.shape)
    return any(len(set(passed)) > 1 or (len(passed) > 1 and passed[0].shared) for passed in fed)


def _is_decoded_into(graph: Graph, weight: Value, data: Value) -> bool:
    """Whether the layers read the weight and never the data, which is then only their target."""
    training = training_of(graph)
    products = (p for p in training.primitives if p.name in _PRODUCTS)
    read = training.behind(
        value for p in products if p.outputs[0] in training.reaches_loss for value in p.inputs
    )
    return weight in read and data not in read


def _is_sized_by_data(graph: Graph, parameter: Parameter, span: Span, axis: int) -> bool:
    """A library's layer has only its input to go by. The user's line must show it."""
    if parameter.call.framework in ("linen", "haiku") and parameter.stack is not None:
        beneath = parameter.stack.beneath_user
        if any(frame.function == "__call__" for frame in beneath):
            return True
    size = parameter.value.shape[axis] if parameter.value else 0
    clues = numbers_of(graph).trail(span, parameter.stack, size)
    return any(
        ".shape" in graph.text(place) for place in (span, *(c.label.span for c in clues[:1]))
    )
