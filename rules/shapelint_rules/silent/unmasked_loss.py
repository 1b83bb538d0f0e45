"""A metric leaves out padding with a mask, and the loss does not.

Padded positions are then trained towards the padding's label, and the loss depends on how much
padding a batch has. A loss that weights its positions in any way is left alone, and so is a mask
that picks a subset to report on.

## Faulty

```python
import jax
import jax.numpy as jnp
import optax


def loss(table, words, tags, mask):
    logits = table[words]
    errors = optax.softmax_cross_entropy_with_integer_labels(logits, tags)
    accuracy = ((logits.argmax(-1) == tags) * mask).sum() / mask.sum()
    return errors.mean(), accuracy


words, tags = jnp.ones((4, 9), int), jnp.zeros((4, 9), int)
jax.grad(loss, has_aux=True)(jnp.ones((20, 5)), words, tags, words > 0)
```

## Fixed

```python
import jax
import jax.numpy as jnp
import optax


def loss(table, words, tags, mask):
    logits = table[words]
    errors = optax.softmax_cross_entropy_with_integer_labels(logits, tags)
    accuracy = ((logits.argmax(-1) == tags) * mask).sum() / mask.sum()
    return (errors * mask).sum() / mask.sum(), accuracy


words, tags = jnp.ones((4, 9), int), jnp.zeros((4, 9), int)
jax.grad(loss, has_aux=True)(jnp.ones((20, 5)), words, tags, words > 0)
```
"""

import ast
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from shapelint.plugin import Finding, Label, Rule, Severity
from shapelint.plugin.trace import Graph, Primitive, Training, Value, is_float, training_of
from shapelint_rules.silent.code.places import elsewhere, inner_functions, one_per_line, user_frames
from shapelint_rules.silent.code.syntax import syntax_of
from shapelint_rules.silent.weights.step_telling import head_of, path, words_in

RULE = Rule("unmasked-loss", Severity.WARNING, __doc__, any_shapes=True)

_LAYERS = {"dot_general", "conv_general_dilated"}
_WEIGHING = {"mul", "select_n", "and"}
_KEEPING = {"convert_element_type", "broadcast_in_dim", "reshape", "squeeze", "copy"}
_LOOKUPS = {"take_along_axis", "_take_along_axis", "_take", "take"}
_PADDING = {"pad", "padding", "padded", "paddings", "lengths"}
_PLAIN_NAMES = {"mask", "masks", "valid", "weights", "attention_mask", "token_mask", "loss_mask"}


@dataclass
class _Metric:
    total: Primitive
    weighing: Primitive
    scored: Value
    mask: Value


@RULE.on_trace
def check(graph: Graph) -> Iterator[Finding]:
    return one_per_line(_findings(graph)) if graph.losses else iter(())


def _findings(graph: Graph) -> Iterator[Finding]:
    training = training_of(graph)
    metrics = list(_masked_metrics(training))
    for loss in dict.fromkeys(loss.value for loss in graph.losses) if metrics else ():
        tail = _since_last_layer(training, loss, is_float)
        steps = [training.producers[value] for value in tail if value in training.producers]
        for metric in metrics:
            total = _unweighted_sum(training, steps, metric.mask)
            if total is None or _has_empty_rows(training, steps, metric.mask):
                continue
            if _is_padding(graph, metric, loss, tail):
                yield from _tell(training, total, metric)
                break


def _masked_metrics(training: Training) -> Iterator[_Metric]:
    for total in training.primitives:
        if total.name != "reduce_sum" or total.outputs[0] in training.has_gradient:
            continue
        weighing = training.producers.get(_core(training, total.inputs[0]))
        if weighing is None or weighing.name not in _WEIGHING:
            continue
        arrays = [core for v in weighing.inputs if (core := _core(training, v)).rank]
        scored = [value for value in arrays if value in training.learned]
        masks = [value for value in arrays if value not in training.learned]
        if len(scored) != 1 or len(masks) != 1 or _is_in_a_loss_function(weighing):
            continue
        is_one_hot = is_float(scored[0]) and scored[0].shape == masks[0].shape and masks[0].rank > 2
        if not is_one_hot and _size(masks[0]) > 1 and total.outputs[0].rank < masks[0].rank:
            yield _Metric(total, weighing, scored[0], masks[0])


def _is_in_a_loss_function(step: Primitive) -> bool:
    """A library's, whose products are with its labels."""
    return any("entropy" in name or "loss" in name for name in inner_functions(step.operation))


def _core(training: Training, value: Value) -> Value:
    """It, before it was cast or broadcast."""
    while (made := training.producers.get(value)) is not None and made.name in _KEEPING:
        value = made.inputs[0]
    return value


def _size(value: Value) -> int:
    return math.prod(value.shape)


def _walk(start: Value, sources: Callable[[Value], Iterable[Value]]) -> list[Value]:
    seen = {start: None}
    pending = [start]
    for value in pending:
        fresh = [source for source in sources(value) if source not in seen]
        seen.update(dict.fromkeys(fresh))
        pending += dict.fromkeys(fresh)
    return pending


def _since_last_layer(
    training: Training, end: Value, keeps: Callable[[Value], bool]
) -> list[Value]:
    def sources(value: Value) -> Iterable[Value]:
        made = training.producers.get(value)
        if value in training.weights or (made is not None and made.name in _LAYERS):
            return ()
        return (
            each for each in training.sources(value) if each in training.learned and keeps(each)
        )

    return _walk(end, sources)


def _unweighted_sum(training: Training, steps: list[Primitive], mask: Value) -> Primitive | None:
    """The sum over the positions, if nothing on the way to it weighs or picks them."""
    positions = tuple(size for size in mask.shape if size > 1)

    def is_by_position(value: Value) -> bool:
        shape = tuple(size for size in value.shape if size > 1)
        return _size(value) == _size(mask) or (len(shape) > 1 and shape[1:] == positions[1:])

    for step in steps:
        given = [_core(training, v) for v in step.inputs if v not in training.learned]
        names = {step.operation.name, *inner_functions(step.operation)}
        is_label = step.name == "mul" and mask not in given and _is_in_a_loss_function(step)
        if is_label or names & _LOOKUPS:
            continue
        if step.name in _LAYERS and step.outputs[0].rank >= mask.rank:
            continue
        if step.name in _WEIGHING | _LAYERS and any(map(is_by_position, given)):
            return None
    sums = [step for step in steps if step.name == "reduce_sum"]

    def has_positions(step: Primitive) -> bool:
        summed, is_total = step.inputs[0], not step.outputs[0].rank
        leads = mask.rank > 1 and summed.shape[1 : mask.rank] == mask.shape[1:]
        return (is_by_position(summed) and (is_total or summed.rank > 1)) or (is_total and leads)

    return next(filter(has_positions, sums), None)


def _has_empty_rows(training: Training, steps: list[Primitive], mask: Value) -> bool:
    """Whether the labels may be rows of zeros at the padding, which leaves it out as well."""
    for step in steps:
        for value in step.inputs if step.name == "mul" else ():
            dense = _core(training, value)
            if value not in training.learned and _size(dense) > _size(mask):
                is_one_hot = _is_one_hot(training, dense)
                test = training.producers.get(mask)
                limits = [v.constant for v in test.inputs] if test else []
                is_negative = any(each is not None and each < 0 for each in limits)
                return not is_one_hot or is_negative or (test is not None and test.name == "ge")
    return False


def _is_one_hot(training: Training, labels: Value) -> bool:
    """Whether it is made here, by comparing whole numbers with each class."""

    def sources(value: Value) -> list[Value]:
        return training.sources(value) if _size(value) == _size(labels) else []

    made = filter(None, map(training.producers.get, _walk(labels, sources)))
    return any(each.name in ("eq", "equal") or "one_hot" in each.operation.name for each in made)


def _is_padding(graph: Graph, metric: _Metric, loss: Value, tail: list[Value]) -> bool:
    """Whether the mask is of padding, in the batches that this loss is given."""
    training, syntax = training_of(graph), syntax_of(graph)
    scored = _since_last_layer(training, metric.scored, lambda _: True)
    made = training.producers.get(metric.mask)
    if set(tail).isdisjoint(value for value in scored if value not in training.weights):
        # An evaluation of its own. Only sequences are padded in training as they are there.
        if not training.has_gradient.isdisjoint(v for v in scored if v not in training.weights):
            return False
        weights = [
            {v.type for v in training.behind([each]) & training.weights}
            for each in (loss, metric.scored)
        ]
        if metric.mask.rank < 2 or weights[0] != weights[1]:
            return False
    drawn = filter(None, map(training.producers.get, training.behind([metric.mask])))
    if any(each.name == "random_bits" for each in drawn):  # it hides tokens, to be predicted
        return False
    spans = [each.operation.span for each in (metric.total, metric.weighing, made) if each]
    parts = [part for span in spans for part in head_of(syntax.statement(span))]
    nodes = (node for part in parts for node in ast.walk(part))
    names = {getattr(n, "id", getattr(n, "attr", getattr(n, "value", ""))) for n in nodes}
    if metric.mask in training.reaches_loss or not _PADDING.isdisjoint(words_in(parts)):
        return True
    return metric.mask.rank < 3 and any(isinstance(n, str) and n in _PLAIN_NAMES for n in names)


def _tell(training: Training, total: Primitive, metric: _Metric) -> Iterator[Finding]:
    span, made = total.operation.span, training.producers.get(metric.mask)
    if span is not None:
        used = (metric.total.operation.span, "this metric leaves the padding out")
        mask = (made.operation.span if made else None, "makes the mask")
        calling = [(frame.span, "calls it") for frame in user_frames(total.operation.stack)]
        yield Finding(
            "the loss counts the padding that a metric masks, so padded positions are trained too",
            Label(span, "sums over every position"),
            elsewhere(span, used, *calling[1:2], mask),
            help="multiply by the mask before the sum, and divide by the mask's sum",
            flow=path(mask, used, (span, "the loss does not")),
        )
