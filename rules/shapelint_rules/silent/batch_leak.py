"""A softmax or a normalisation runs across the batch, so examples leak into each other.

Each example's result then depends on which others share its batch, and changes with the batch size.
The batch is the leading axis that nothing else in the model combines, and that the loss finally
sums over. Batch normalisation, contrastive losses, weights for examples and statistics that get no
gradient are left alone.

## Faulty

```python
import jax
import jax.numpy as jnp


def loss(w, x, labels):
    log_probs = jax.nn.log_softmax(x @ w, axis=0)
    return -(labels * log_probs).sum(axis=-1).mean()


print(jax.grad(loss)(jnp.ones((5, 3)), jnp.ones((8, 5)), jnp.ones((8, 3))))
```

## Fixed

```python
import jax
import jax.numpy as jnp


def loss(w, x, labels):
    log_probs = jax.nn.log_softmax(x @ w, axis=-1)
    return -(labels * log_probs).sum(axis=-1).mean()


print(jax.grad(loss)(jnp.ones((5, 3)), jnp.ones((8, 5)), jnp.ones((8, 3))))
```
"""

import re
from collections.abc import Iterator

from shapelint.plugin import Finding, Label, Rule, Severity
from shapelint.plugin.trace import Graph, Operation, Role, Story, layouts_of, training_of
from shapelint_rules.silent.axes.batch import Statistic, batches_of, item_by_item
from shapelint_rules.silent.code.places import elsewhere, one_per_line

RULE = Rule("batch-leak", Severity.WARNING, __doc__)

# Without running averages, batch normalisation and a layer norm on the wrong axis are one graph.
_SAYS_SO = re.compile(r"batch.?(re)?norm|batch.?st|(?<![a-z])bn(?![a-z])|whiten|sinkhorn", re.I)


@RULE.on_trace
def check(graph: Graph) -> Iterator[Finding]:
    return one_per_line(_leaks(graph)) if graph.losses else iter(())


def _leaks(graph: Graph) -> Iterator[Finding]:
    reported = set()
    for statistic in batches_of(graph).statistics:
        operation = statistic.reduction.operation
        frame = operation.stack.user if operation.stack else None
        axis = _batch_axis(graph, statistic)
        if axis is None or frame is None or frame.span is None:
            continue
        operand = statistic.reduction.inputs[0]
        is_softmax = _is_softmax(graph, statistic)
        on_purpose = (_is_batch_norm, _correlates, _is_marginal)
        if not is_softmax and any(test(graph, statistic) for test in on_purpose):
            continue
        invocation = frame.caller, frame.path, frame.function, is_softmax
        if invocation in reported:
            continue  # the variance, after the mean
        reported.add(invocation)
        shown = next((v for v in operation.inputs if v.shape == operand.shape), None)
        origin = Story(shown, axis).origin if shown else None
        yield Finding(
            f"this {'softmax' if is_softmax else 'normalisation'} runs across the batch, "
            "so each example depends on the others",
            Label(frame.span, f"axis {axis} of `{operand.type}` is the batch"),
            elsewhere(frame.span, (origin.span if origin else None, "the batch axis starts here")),
            (f"nothing else combines these {operand.shape[axis]} items until the loss does",),
            help="name the axis of the classes or features, most often `axis=-1`",
        )


def _batch_axis(graph: Graph, statistic: Statistic) -> int | None:
    training, batches, reduction = training_of(graph), batches_of(graph), statistic.reduction
    operand, result = reduction.inputs[0], reduction.outputs[0]
    if reduction.name != "reduce_sum" or not statistic.applied or operand not in training.learned:
        return None
    applied = (p.outputs[0] for p in statistic.applied)
    if all(p.operation is reduction.operation for p in statistic.applied):
        # `var` centres its operand too, but hands back no such array.
        applied = (value for value in reduction.operation.outputs if value.shape == operand.shape)
    axis, trained = batches.axis(operand), training.has_gradient
    if axis not in reduction.params["axes"] or result not in trained:
        return None
    if not any(value in trained and batches.axis(value) is not None for value in applied):
        return None
    # With no features, these are scores of whole examples: advantages, or a ranking.
    layouts = layouts_of(graph)
    has_features = any(layouts.roles(d) & (Role.FEATURE | Role.MIXED) for d in layouts[operand])
    # Weights for pooling sum to one along the axis that they pool.
    pools = any(d and d.root in batches.pooled - statistic.axes for d in layouts[operand])
    if not (has_features or (pools and _is_softmax(graph, statistic))):
        return None
    # Last, as it walks the whole model: a target behind `stop_gradient` may be balanced on purpose.
    return None if training.weights.isdisjoint(training.differentiable_behind([operand])) else axis


def _is_softmax(graph: Graph, statistic: Statistic) -> bool:
    producer = training_of(graph).producers.get(statistic.reduction.inputs[0])
    return producer is not None and producer.name == "exp"


def _correlates(graph: Graph, statistic: Statistic) -> bool:
    """Whether it meets targets that are standardised alike, as in a correlation coefficient."""
    training = training_of(graph)
    targets = (
        p.outputs[0]
        for other in batches_of(graph).statistics
        if other.axes & statistic.axes and other.reduction.inputs[0] not in training.learned
        for p in other.applied
    )
    ours = item_by_item(training, (p.outputs[0] for p in statistic.applied))
    return not ours.isdisjoint(item_by_item(training, targets))


def _is_marginal(graph: Graph, statistic: Statistic) -> bool:
    """The mean of probabilities over the batch is a distribution, which losses often use."""
    probabilities = (
        p.outputs[0]
        for other in batches_of(graph).statistics
        if _is_softmax(graph, other) and other.axes.isdisjoint(statistic.axes)
        for p in other.applied
    )
    return statistic.reduction.inputs[0] in item_by_item(training_of(graph), probabilities)


def _is_batch_norm(graph: Graph, statistic: Statistic) -> bool:
    reaches_loss = training_of(graph).reaches_loss
    is_kept = any(value.producer and value not in reaches_loss for value in statistic.values)
    return is_kept or any(map(_SAYS_SO.search, _names(graph, statistic.reduction.operation)))


def _names(graph: Graph, operation: Operation) -> Iterator[str]:
    yield from (frame.function for frame in operation.stack.outward()) if operation.stack else ()
    for call in operation.call.outward() if operation.call else ():
        yield from (call.name, *call.path[-1:])
    for span in operation.stack.user_spans[:1] if operation.stack else ():
        yield from (graph.sources.line(span.path, span.line - back) for back in (0, 1))
