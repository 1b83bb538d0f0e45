"""Tells when two values are computed alike from the same values, and so are equal."""

from functools import lru_cache

from shapelint.plugin.trace import Graph, Operation, Value


def signature(operation: Operation) -> object:
    params = {name: param for name, param in operation.params.items() if name != "jaxpr"}
    jaxpr = operation.params.get("jaxpr")
    primitives = tuple(jaxpr.primitives()) if jaxpr else ()
    return operation.name, str(params), primitives, operation.outputs[0].shape


def are_equal(graph: Graph, one: Value, other: Value) -> bool:
    first = _first_alike(graph)
    return first.get(one, one) is first.get(other, other)


@lru_cache(maxsize=1)
def _first_alike(graph: Graph) -> dict[Value, Value]:
    first: dict[Value, Value] = {}
    made: dict[object, Value] = {}
    for value in graph.values:
        if value.constant is not None:
            first[value] = made.setdefault((value.type, str(value.constant)), value)
    for op in graph.operations:
        is_link = op.kind == "link" and op.name in ("map", "stack-mapped")
        if not (op.kind == "jax" or is_link) or not op.outputs or any(v.shared for v in op.inputs):
            continue
        operands = tuple(first.get(value, value) for value in op.inputs)
        bodies = tuple(tuple(function.results) for function in op.functions)
        for index, output in enumerate(op.outputs):
            first[output] = made.setdefault((signature(op), operands, bodies, index), output)
    return first
