"""Broadcasts that pair each of n items with every other, and what becomes of them."""

from itertools import pairwise, permutations
from typing import NamedTuple

from shapelint.plugin.trace import (
    Dimension,
    Graph,
    Operation,
    Training,
    Value,
    layouts_of,
    training_of,
)
from shapelint_rules.silent.axes.batch import is_elementwise, is_reduction
from shapelint_rules.silent.code.places import inner_functions

ADDS_AXIS = ("broadcast_in_dim", "reshape")
SCALING = {"mul", "div", "neg", "convert_element_type", "copy", "stop_gradient"}
_PRODUCTS = {"dot", "dot_general", "_einsum", "inner", "kron", "matmul", "outer", "tensordot"}


class Square(NamedTuple):
    """`column` runs along the axis `down`, and `vector` along `across`. Both count from the end."""

    operation: Operation
    column: Value
    vector: Value
    down: int
    across: int

    @property
    def result(self) -> Value:
        return self.operation.outputs[0]


def square_of(operation: Operation) -> Square | None:
    is_numpy = operation.kind == "host" and operation.name == "<BinOp>"
    if not (operation.kind == "jax" or is_numpy) or operation.functions:
        return None
    if len(operation.outputs) != 1 or len(operation.inputs) not in range(2, 5):
        return None
    if operation.name in _PRODUCTS or (is_numpy and operation.outputs[0].shared):
        return None
    shape = operation.outputs[0].shape
    long = [axis - len(shape) for axis, size in enumerate(shape) if size > 1]
    operands = [_before_promotion(value) for value in operation.inputs]

    def size(value: Value, axis: int) -> int:
        return value.shape[axis] if -axis <= value.rank else 1

    for down, across in pairwise(long):
        n = shape[down]
        if shape[across] != n or any(size(v, down) == size(v, across) == n for v in operands):
            continue
        for column, vector in permutations(operands, 2):
            is_column = column.shape == (*shape[:across], 1, *shape[across:][1:])
            ones = vector.rank + across
            is_vector = ones >= 0 and vector.shape == (1,) * ones + shape[across:]
            if is_column and is_vector and not (is_numpy and ones):
                return Square(operation, column, vector, down, across)
    return None


def _before_promotion(value: Value) -> Value:
    """Some of JAX's functions give their operands one rank in a step of its own."""
    producer = value.producer
    if producer is None or producer.name not in ADDS_AXIS:
        return value
    is_promotion = any(name.endswith("promote_shapes") for name in inner_functions(producer))
    return producer.inputs[0] if is_promotion else value


def way_to_sum(graph: Graph, square: Square, accidental: set[Value]) -> set[Value] | None:
    """All between `square` and sums over both of its axes; None if it is used as a matrix."""
    training, layouts = training_of(graph), layouts_of(graph)
    layout, n = layouts[square.result], square.result.shape[square.down]
    sides = {d.root for d in (layout[square.down], layout[square.across]) if d}

    def spanned(value: Value) -> int:
        return sum(f.root in sides for d in layouts[value] if d for f in _parts(d, sides))

    path, pending, is_summed = {square.result}, [square.result], False
    while pending:
        value = pending.pop()
        for result in training.readers.get(value, ()):
            if result not in training.reaches_loss or result in path:
                continue
            p = training.producers.get(result)
            if p is None or p.operation.functions or result.passed:  # a function's border
                if value.shape not in (result.shape, result.shape[1:]):
                    return None
            elif is_reduction(p) and p.name == "reduce_sum":
                if not spanned(result):
                    is_summed = True
                    continue
            elif spanned(value) < 2:
                if p.name not in SCALING | {"add", "sub"}:
                    return None
            elif p.name not in ("stack-mapped", "reshape"):
                given = (v for v in p.inputs if v not in accidental and v not in path)
                others = (_unbroadcast(training, v) for v in given)
                if not is_elementwise(p) or any(v.shape.count(n) > 1 for v in others):
                    return None
            path.add(result)
            pending.append(result)
    return path if is_summed else None


def _parts(dimension: Dimension, sides: set[Dimension]) -> tuple[Dimension, ...]:
    return (dimension,) if dimension.root in sides else dimension.factors


def _unbroadcast(training: Training, value: Value) -> Value:
    while (p := training.producers.get(value)) and len(p.inputs) == 1:
        if p.name != "broadcast_in_dim" and not is_elementwise(p):
            break
        value = p.inputs[0]
    return value
