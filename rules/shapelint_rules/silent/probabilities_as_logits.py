"""Probabilities go into a loss that expects logits, so softmax or sigmoid is applied twice.

The model still learns, but slowly, and its loss cannot fall far. Probabilities that are the loss's
labels, or that are changed on the way, are left alone.

## Faulty

```python
import jax
import jax.numpy as jnp


def predict(w, x):
    return jax.nn.softmax(x @ w)


def loss(w, x, labels):
    return -(labels * jax.nn.log_softmax(predict(w, x))).sum(-1).mean()


print(jax.grad(loss)(jnp.ones((5, 3)), jnp.ones((8, 5)), jnp.ones((8, 3))))
```

## Fixed

```python
import jax
import jax.numpy as jnp


def predict(w, x):
    return x @ w


def loss(w, x, labels):
    return -(labels * jax.nn.log_softmax(predict(w, x))).sum(-1).mean()


print(jax.grad(loss)(jnp.ones((5, 3)), jnp.ones((8, 5)), jnp.ones((8, 3))))
```
"""

from collections.abc import Iterator

from shapelint.plugin import Finding, Label, Rule, Severity
from shapelint.plugin.trace import Graph, Operation, Value, inputs_of, training_of
from shapelint_rules.silent.code.places import elsewhere, inner_functions, one_per_line
from shapelint_rules.silent.weights.step_telling import path

RULE = Rule("probabilities-as-logits", Severity.WARNING, __doc__, any_shapes=True)

# What takes logits, and the function that it applies to them.
_TAKING_LOGITS = {
    "log_softmax": "softmax",
    "softmax_cross_entropy_with_integer_labels": "softmax",
    "softmax": "softmax",
    "logsumexp": "softmax",
    "log_sigmoid": "sigmoid",
    "sigmoid": "sigmoid",
}
_KEEPING = {
    *("convert_element_type", "copy", "reshape", "squeeze", "_squeeze", "stack-mapped", "map"),
    *("transpose", "slice", "dynamic_slice", "gather", "broadcast_in_dim", "sharding_constraint"),
}
_MAX_STEPS = 12


@RULE.on_trace
def check(graph: Graph) -> Iterator[Finding]:
    return one_per_line(_findings(graph)) if graph.losses else iter(())


def _findings(graph: Graph) -> Iterator[Finding]:
    trained = training_of(graph).has_gradient
    for op in graph.operations:
        if not op.inputs or op.inputs[0] not in trained or trained.isdisjoint(op.outputs):
            continue
        applied = next((_TAKING_LOGITS[name] for name in _names(op) if name in _TAKING_LOGITS), "")
        made = _computed_by(op.inputs[0]) if applied else None
        if made is None or op.span is None or applied not in _names(made):
            continue
        is_another_call = made.stack and op.stack and made.stack.user is not op.stack.user
        is_another_call = is_another_call or applied not in _names(op)
        if is_another_call and _TAKING_LOGITS.keys().isdisjoint({*_names(made)} - {applied}):
            yield Finding(
                f"this takes logits, but is given the result of `{applied}`",
                Label(op.span, f"applies `{applied}` again"),
                elsewhere(op.span, (made.span, "makes probabilities")),
                notes=("the loss cannot fall far, and its gradients are small",),
                help=f"pass the logits from before the `{applied}`",
                flow=path((made.span, "makes probabilities"), (op.span, "takes them for logits")),
            )


def _names(operation: Operation) -> list[str]:
    own = [] if operation.functions else [operation.name]
    return [*inner_functions(operation), *own]


def _computed_by(value: Value) -> Operation | None:
    """The last operation that changed its numbers."""
    for _ in range(_MAX_STEPS):
        producer, sources = value.producer, inputs_of(value)
        is_border = bool(value.passed or (producer and producer.functions))
        if not sources or not (is_border or (producer and producer.name in _KEEPING)):
            return producer
        value = sources[0]
    return None
