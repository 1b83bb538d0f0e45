"""A column and a vector broadcast to a square on the way to a loss.

`[n,1]` against `[n]` pairs every row with every other, and the mean then hides the extra axis: the
model learns to predict the average target. `[n,1,d]` against `[n,d]` does the same. Pairs that are
asked for with `x[:, None]` or `x.T`, and squares that meet a true matrix, as distances and masks
do, are left alone. So is a column that the same loss also pairs with its own transpose, as an
energy distance or a kernel test does.

## Faulty

```python
import jax
import jax.numpy as jnp


def loss(w, x, targets):
    predictions = x @ w
    return ((predictions - targets) ** 2).mean()


print(jax.grad(loss)(jnp.ones((5, 1)), jnp.ones((8, 5)), jnp.ones(8)))
```

## Fixed

```python
import jax
import jax.numpy as jnp


def loss(w, x, targets):
    predictions = (x @ w).squeeze(-1)
    return ((predictions - targets) ** 2).mean()


print(jax.grad(loss)(jnp.ones((5, 1)), jnp.ones((8, 5)), jnp.ones(8)))
```
"""

from collections.abc import Iterator

from shapelint.plugin import Finding, Label, Rule, Severity
from shapelint.plugin.trace import Graph, Operation, Story, Training, Value, training_of
from shapelint_rules.silent.axes.batch import item_by_item
from shapelint_rules.silent.axes.squares import ADDS_AXIS, SCALING, Square, square_of, way_to_sum
from shapelint_rules.silent.code.places import (
    elsewhere,
    one_per_line,
    same_invocation,
    user_frames,
    written_by_user,
)

RULE = Rule("outer-broadcast", Severity.WARNING, __doc__)

_SQUARED_ERROR = SCALING | {"integer_pow", "square", "reduce_sum"}


@RULE.on_trace
def check(graph: Graph) -> Iterator[Finding]:
    squares = list(filter(None, map(square_of, graph.operations))) if graph.losses else []
    return one_per_line(_findings(graph, squares)) if squares else iter(())


def _findings(graph: Graph, squares: list[Square]) -> Iterator[Finding]:
    training = training_of(graph)
    squares = [square for square in squares if square.result in training.reaches_loss]
    accidental = item_by_item(training, (square.result for square in squares))
    told: set[Value] = set()
    blamed: set[Value] = set()
    for square in squares:
        column, vector, result = square.column, square.vector, square.result
        span = square.operation.span
        if span is None or result in told or vector in training.weights_only:
            continue
        path = way_to_sum(graph, square, accidental)
        if path is None or _is_meant(training, square, path):
            continue
        if _is_paired_with_itself(training, square, squares) and not _is_plain_error(
            training, square, path
        ):
            continue
        # One column spoils every line that it meets.
        told.update(s.result for s in squares if _shares_cause(training, s, path))
        story = Story(column, square.across)
        history = {value for value in story.values if not value.shared}
        if not blamed.isdisjoint(history):
            continue
        blamed |= history
        origin = story.origin
        yield Finding(
            f"`{column.type}` and `{vector.type}` broadcast to `{result.type}`, "
            "which the loss then averages",
            Label(span, "pairs every row with every other"),
            elsewhere(
                span, (origin.span if origin else None, f"the column `{column.type}` starts here")
            ),
            help=f"to pair each row with its own, squeeze axis {square.across} of the column",
            flow=story.flow,
        )


def _shares_cause(training: Training, square: Square, path: set[Value]) -> bool:
    """Whether `square` joins the same sum."""
    users = training.users.get(square.result, ())
    return square.result in path or any(p.outputs[0] in path for p in users)


def _is_meant(training: Training, square: Square, path: set[Value]) -> bool:
    if square.vector.rank == 1 and square.down == -2:
        return _is_asked_for(square) and not _is_plain_error(training, square, path)
    # With further axes, pairs are the usual idiom: only an axis that nobody added is a fault.
    is_row = square.vector.rank >= -square.down
    if _is_asked_for(square) or (is_row and _shaping(square.vector) is not None):
        return True
    if square.vector.rank == 1:
        return False
    name = training.producers[square.result].name
    compares = name == "sub" or (name == "mul" and not is_row)
    return not (compares and _has_one_trained_side(training, square))


def _is_paired_with_itself(training: Training, square: Square, squares: list[Square]) -> bool:
    """Whether the loss also compares `column` with `column.T`, so its author thinks in pairs."""
    return any(
        other.column is square.column
        and (turned := training.producers.get(other.vector)) is not None
        and turned.name == "transpose"
        and turned.inputs[0] is square.column
        for other in squares
    )


def _has_one_trained_side(training: Training, square: Square) -> bool:
    sides = square.column, square.vector
    return sum(side in training.has_gradient and side in training.learned for side in sides) == 1


def _shaping(value: Value) -> Operation | None:
    """The operation that added or moved an axis, if only arithmetic has followed."""
    while (producer := value.producer) and producer.name not in (*ADDS_AXIS, "transpose"):
        arrays = [operand for operand in producer.inputs if operand.rank]
        if producer.kind == "host" and arrays and arrays[0].shape != value.shape:
            return producer if arrays[0].rank <= value.rank else None
        if producer.kind != "jax" or not arrays or any(v.shape != value.shape for v in arrays):
            return None
        value = arrays[0]
    return producer


def _is_asked_for(square: Square) -> bool:
    """Whether the same function, or one that calls it, gave the column its axis of size 1."""
    producer = _shaping(square.column)
    if producer is None or not written_by_user(producer):
        return False
    if not producer.inputs[0].rank:
        return True  # `ones((n, 1))`
    (made, *_), used = user_frames(producer.stack), user_frames(square.operation.stack)
    return any(same_invocation(made, frame) for frame in used)


def _is_plain_error(training: Training, square: Square, path: set[Value]) -> bool:
    """No loss means to square the difference of each prediction from every target."""
    names = {value: p.name for value in path if (p := training.producers.get(value))}
    steps = {name for value, name in names.items() if value is not square.result}
    return (
        names[square.result] == "sub"
        and steps <= _SQUARED_ERROR
        and not steps.isdisjoint(("integer_pow", "square"))
        and _has_one_trained_side(training, square)
    )
