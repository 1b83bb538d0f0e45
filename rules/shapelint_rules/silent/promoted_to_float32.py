"""A half-precision array meets a float32 one, and the layers after it run in float32.

JAX promotes without a word, and the model loses the speed and memory that half precision was meant
to buy. A cast that is written out, and a float32 step that is cast back before the next matrix
product, are left alone.

## Faulty

```python
import jax.numpy as jnp

x, w = jnp.ones((2, 8), jnp.bfloat16), jnp.ones((8, 8), jnp.bfloat16)
x = x + jnp.ones(8)
print((x @ w @ w).dtype)
```

## Fixed

```python
import jax.numpy as jnp

x, w = jnp.ones((2, 8), jnp.bfloat16), jnp.ones((8, 8), jnp.bfloat16)
x = x + jnp.ones(8, x.dtype)
print((x @ w @ w).dtype)
```
"""

from collections.abc import Iterator

from shapelint.plugin import Finding, Label, Rule, Severity
from shapelint.plugin.trace import Graph, Operation, Value, primitives_of, training_of
from shapelint_rules.silent.code.places import inner_functions, one_per_line

RULE = Rule("promoted-to-float32", Severity.NOTE, __doc__)

_HALF = ("bfloat16", "float16")
_PRODUCTS = ("dot_general", "conv_general_dilated")
_MIN_PRODUCTS = 2  # one is a head, which is often in float32 on purpose


@RULE.on_trace
def check(graph: Graph) -> Iterator[Finding]:
    has_half = any(dtype in _HALF for dtype, _ in graph.record.types)
    return one_per_line(_findings(graph)) if has_half else iter(())


def _findings(graph: Graph) -> Iterator[Finding]:
    weights = training_of(graph).weights_only
    products = {p.operation for p in primitives_of(graph) if p.name in _PRODUCTS}
    # For each float32 value: the promotion that it goes back to, and the products since.
    since: dict[Value, tuple[Operation, Value, int]] = {}
    asked_for: set[Value] = set()  # in float32 since a cast that is written out
    reported = set()
    for op in graph.operations:
        results = [value for value in op.outputs if value.type.dtype == "float32"]
        if not results or op.functions:
            continue
        half = next((v for v in op.inputs if v.type.dtype in _HALF and v not in weights), None)
        earlier = [since[value] for value in op.inputs if value in since]
        is_cast = half is not None and op.name == "convert_element_type" and not _is_promotion(op)
        if not earlier and (is_cast or not asked_for.isdisjoint(op.inputs)):
            asked_for.update(results)
            continue
        if earlier:
            cause, half, count = max(earlier, key=lambda entry: entry[2])
        elif half is not None and half.rank and _is_promotion(op):
            cause, count = op, 0
        else:
            continue
        count += op in products
        since.update(dict.fromkeys(results, (cause, half, count)))
        if count >= _MIN_PRODUCTS and cause not in reported and cause.span is not None:
            reported.add(cause)
            yield Finding(
                f"`{half.type}` is promoted to float32, and the layers after it stay there",
                Label(cause.span, "meets a float32 operand"),
                help=f"cast that operand to `{half.type.dtype}`, or give the layer that `dtype`",
            )


def _is_promotion(operation: Operation) -> bool:
    if operation.name == "convert_element_type":
        return any("promote" in function for function in inner_functions(operation))
    return operation.kind == "jax" and any(v.type.dtype == "float32" for v in operation.inputs)
