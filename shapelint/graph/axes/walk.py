"""Walks back from an axis to where it began, one operation at a time."""

from collections.abc import Iterator
from typing import NamedTuple

from shapelint.graph.axes.alignment import aligned_axis, host_sources
from shapelint.graph.axes.primitives import sources
from shapelint.graph.core.nodes import Operation, Value

MAX_HOPS = 20_000
_LOOK_BACK = 400  # values searched for the shape that a reshape restores


class Axis(NamedTuple):
    value: Value
    position: int

    @property
    def size(self) -> int:
        return self.value.shape[self.position]


class Hop(NamedTuple):
    """`axis` came from `sources`. There is no operation between a function and its caller."""

    axis: Axis
    operation: Operation | None
    sources: list[Axis]


def walk(axis: Axis) -> Iterator[Hop]:
    """Follow the first source of each hop. The last hop has none."""
    callers: list[Operation] = []
    seen = set()
    for _ in range(MAX_HOPS):
        hop = step(axis, callers)
        seen.add(axis)
        if not hop.sources or hop.sources[0] in seen:
            yield hop._replace(sources=[])
            return
        yield hop
        axis = hop.sources[0]


def step(axis: Axis, callers: list[Operation]) -> Hop:
    """One hop. `callers` holds the calls that the walk has entered through their results."""
    value = axis.value
    outer = passed_for(value, callers)
    if outer is not None:
        return Hop(axis, None, _across(outer, axis))
    operation = value.producer
    if operation is None or operation.kind in ("parameter", "load", "input"):
        return Hop(axis, operation, [])
    inner = returned_for(value)
    if inner is not None and operation.name == "scan" and value.rank - inner.rank > axis.position:
        return Hop(axis, operation, _scanned(operation))
    if inner is not None:
        callers.append(operation)
        return Hop(axis, operation if inner.rank != value.rank else None, _across(inner, axis))
    return Hop(axis, operation, _sources(operation, axis))


def _scanned(scan: Operation) -> list[Axis]:
    """The outputs of a scan are stacked along the axis that it ran over."""
    pairs = zip(scan.inputs, scan.functions[0].arguments, strict=False)
    return [Axis(xs, 0) for xs, x in pairs if x is not None and x.rank < xs.rank][:1]


def passed_for(argument: Value, callers: list[Operation]) -> Value | None:
    """What the caller gave for a traced function's argument."""
    for function in callers[-1].functions if callers and argument.passed else ():
        if argument in function.arguments:
            return callers.pop().inputs[function.arguments.index(argument)]
    if argument.passed and (argument.producer is None or argument.passed[0].producer is not None):
        return argument.passed[0]
    return None


def returned_for(result: Value) -> Value | None:
    """What the traced function returned for a result of its call."""
    operation = result.producer
    if operation is None or not operation.functions:
        return None
    index = operation.outputs.index(result)
    returned = (f.results[index] for f in operation.functions if index < len(f.results))
    return next((value for value in returned if value and (value.producer or value.passed)), None)


def inputs_of(value: Value) -> list[Value]:
    """The values that `value` was computed from, across the borders of traced functions."""
    other = passed_for(value, []) or returned_for(value)
    if other is not None:
        return [other]
    operation = value.producer
    if operation is None:
        return []
    if operation.functions or len(operation.inputs) > 8:  # a whole step: take what looks alike
        return [operand for operand in operation.inputs if operand.type == value.type][:1]
    return operation.inputs


def history(value: Value, limit: int = 5_000) -> Iterator[Value]:
    """`value` and what it was computed from, nearest first, without entering parameters."""
    queue, seen = [value], {value}
    for current in queue:
        yield current
        for source in inputs_of(current) if len(seen) < limit else ():
            if source not in seen and source.parameter is None:
                seen.add(source)
                queue.append(source)


def _across(other: Value, axis: Axis) -> list[Axis]:
    source = aligned_axis(other.shape, axis.value.shape, axis.position)
    return [] if source is None else [Axis(other, source)]


def _sources(operation: Operation, axis: Axis) -> list[Axis]:
    value, index = axis
    inputs = operation.inputs
    shapes = [operand.shape for operand in inputs]
    if _is_written_out(operation):
        return []
    if operation.name == "map" and operation.kind == "link":
        found = [(0, index + (index >= operation.params["axis"]))]
    elif operation.name == "stack-mapped":
        mapped = operation.params["axis"]
        if index == mapped:
            return _mapped_over(inputs[0], axis.size)
        found = [(0, index - (index > mapped))]
    elif operation.kind == "list":
        found = [(0, index - 1)] if index else []
    elif operation.kind == "jax":
        output = operation.outputs.index(value)
        found = sources(operation.name, shapes, value.shape, index, operation.params, output)
    else:
        found = host_sources(operation.name, shapes, value.shape, index)
    axes = [Axis(inputs[i], a) for i, a in found if a < inputs[i].rank]
    if operation.name == "reshape" and (axis.size == 1 or [a.size for a in axes] != [axis.size]):
        return _restored(axis) or axes
    return _prefer_data(operation, axis, axes)


def _is_written_out(operation: Operation) -> bool:
    """`jnp.array([1, 2])` goes through a NumPy array that nobody saw being made."""
    if operation.kind != "jax" or len(operation.inputs) != 1 or operation.stack is None:
        return False
    [given] = operation.inputs
    made = given.producer
    guessed = made is not None and made.name == "inferred" and made.inputs[0].shape == given.shape
    if not guessed and (made is not None or given.passed):
        return False
    return any(f.function in ("array", "asarray") for f in operation.stack.beneath_user[:1])


def _mapped_over(result: Value, size: int) -> list[Axis]:
    """The axis that `vmap` gives its results is the one that it took from an argument."""
    for value in history(result, _LOOK_BACK):
        link = value.producer
        if link is not None and (link.kind, link.name) == ("link", "map"):
            taken = Axis(link.inputs[0], link.params["axis"])
            if taken.size == size:
                return [taken]
    return []


def _restored(axis: Axis) -> list[Axis]:
    """`x.reshape(lead + (-1,))` gets its leading axes back from the array that was flattened."""
    value, index = axis
    given, lead = value.producer.inputs if value.producer else [], value.shape[:-1]
    if given and given[0].rank < value.rank and index < len(lead):
        for earlier in history(value, _LOOK_BACK):
            if earlier is not value and earlier.shape[: len(lead)] == lead != earlier.shape:
                return [Axis(earlier, index)]
    return []


def _prefer_data(operation: Operation, axis: Axis, axes: list[Axis]) -> list[Axis]:
    """In `0.5 * ones + x`, the story of an axis is that of `x`."""
    if len(axes) == 1 and _only_follows(axes[0]) and "dimension_numbers" not in operation.params:
        for operand in operation.inputs:
            other = Axis(operand, axes[0].position)
            is_alike = operand.shape == axis.value.shape == axes[0].value.shape
            if is_alike and not _only_follows(other):
                return [other]
    return axes


def _only_follows(axis: Axis) -> bool:
    """Whether the axis has its size only to match another array's."""
    made = axis.value.producer
    is_broadcast = made is not None and (made.kind, made.name) == ("jax", "broadcast_in_dim")
    if made and is_broadcast and [each.size for each in _sources(made, axis)] != [axis.size]:
        return True
    return _is_made_up(axis.value)


def _is_made_up(value: Value, depth: int = 8) -> bool:
    """Whether it was computed from scalars and random keys alone, like a dropout mask."""
    if not value.rank or value.type.is_key:
        return True
    producer = value.producer
    if not depth or producer is None or producer.kind != "jax" or producer.functions:
        return False
    return all(_is_made_up(operand, depth - 1) for operand in producer.inputs)
