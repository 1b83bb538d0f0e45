"""Where two random draws first come together."""

import heapq
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from shapelint.plugin.trace import Graph, Operation, Value
from shapelint_rules.silent.code.places import user_frames

_MAX_OPERATIONS = 5_000  # followed from one pair of draws
_COMPARING = {"eq", "ne"}


class Meeting(NamedTuple):
    operation: Operation
    is_direct: bool  # the second draw has not been applied to another array yet
    compares: bool  # as a test of determinism does
    chooses: bool  # `where(flag, one, other)` keeps only one
    is_next_step: bool  # a traced function takes the second draw, and its own result of the first


def meeting_of(graph: Graph, first: Operation, second: Operation) -> Meeting | None:
    sides = set(_handed_on(graph, first)), set(_handed_on(graph, second))
    alone = set(sides[1])
    for operation, results in _downstream(graph, [*sides[0], *sides[1]]):
        touched = [[v for v in operation.inputs if v in side] for side in sides]
        if touched[0] and (touched[1] or operation is second):
            primitives = primitives_in(operation)
            is_choice = "select_n" in primitives and len(operation.inputs) == 3
            return Meeting(
                operation,
                alone.issuperset(touched[1]),
                bool(_COMPARING & primitives) and operation.outputs[0].type.dtype == "bool",
                is_choice and not any(operation.inputs[0] in side for side in sides),
                bool(operation.functions)
                and any(v.producer and v.producer.stack is operation.stack for v in touched[0]),
            )
        for side, inputs in zip(sides, touched, strict=True):
            side.update(results if inputs else ())
        others = [value for value in operation.inputs if value not in alone]
        if touched[1] and not any(_is_partner(value, second) for value in others):
            alone.update(v for v in results if v.rank or not second.outputs[0].rank)
    return None


def becomes(graph: Graph, draw: Operation, weights: set[Value]) -> set[Value]:
    """The weights that are this draw, scaled or cast."""
    found, pending = set(draw.outputs), list(draw.outputs)
    while pending:
        value = pending.pop()
        for later in _same_array(graph, value):
            if later not in found:
                found.add(later)
                pending.append(later)
    return found & weights


def _same_array(graph: Graph, value: Value) -> Iterator[Value]:
    yield from _crossings(graph).get(value, ())
    for user in value.users:
        if not user.functions and all(v is value or not _is_array(v) for v in user.inputs):
            yield from (output for output in user.outputs if output.shape == value.shape)


def _is_array(value: Value) -> bool:
    """Whether it holds more than one number, unlike `zeros(shape)`."""
    producer = value.producer
    is_filled = producer and producer.name == "broadcast_in_dim" and not producer.inputs[0].rank
    return bool(value.rank) and not is_filled


def _is_partner(value: Value, draw: Operation) -> bool:
    """Whether a draw is applied to `value`, rather than scaled by it."""
    if draw.outputs[0].rank:
        return _is_array(value)
    return _is_array(value) or bool(value.passed)


def primitives_in(operation: Operation) -> set[str]:
    jaxpr = operation.params.get("jaxpr")
    return set(jaxpr.primitives()) if jaxpr else {operation.name}


def _downstream(graph: Graph, start: list[Value]) -> Iterator[tuple[Operation, list[Value]]]:
    """The operations that depend on `start`, in order, each with the values that it hands on."""
    pending = sorted({user.index for value in start for user in value.users})
    seen = set(pending)
    while pending and len(seen) < _MAX_OPERATIONS:
        operation = graph.operations[heapq.heappop(pending)]
        results = _handed_on(graph, operation)
        yield operation, results
        for index in {user.index for value in results for user in value.users} - seen:
            seen.add(index)
            heapq.heappush(pending, index)


def _handed_on(graph: Graph, operation: Operation) -> list[Value]:
    later = (value for output in operation.outputs for value in _renamed(graph).get(output, ()))
    return [*operation.outputs, *later]


@lru_cache(maxsize=1)
def _renamed(graph: Graph) -> dict[Value, list[Value]]:
    """What a result is to the first caller of its function, and a new array to its module."""
    outputs: dict[Value, list[Value]] = {}
    unused: dict[object, list[Value]] = defaultdict(list)
    for operation in graph.operations:
        frame = operation.stack.user if operation.stack else None
        for output in operation.outputs:
            if operation.kind == "parameter":
                # The line that constructs a module is on the stack while its arrays are made.
                made = unused[frame, output.type]
                while made and made[-1] in outputs:
                    made.pop()
                if made:
                    outputs[made.pop()] = [output]
            elif operation.kind == "jax" and not output.users:
                for outer in user_frames(operation.stack):
                    unused[outer, output.type].append(output)
        for function in operation.functions:
            for result, output in zip(function.results, operation.outputs, strict=False):
                if result is not None:
                    outputs.setdefault(result, [output])
    return outputs


@lru_cache(maxsize=1)
def _crossings(graph: Graph) -> dict[Value, list[Value]]:
    """For each value, what it is on the other side of a traced function's border."""
    crossings = {value: list(outputs) for value, outputs in _renamed(graph).items()}
    for argument in graph.values:
        for operand in argument.passed[:1]:
            crossings.setdefault(operand, []).append(argument)
    return crossings
