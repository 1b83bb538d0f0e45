"""A matrix product or an `einsum` contracts axes of different sizes.

In NNX, Equinox, ninjax and plain JAX this is also how a layer built for another input fails. The
finding shows where both sizes came from, such as the `in_features` of a constructor and the
flatten before it.

## Faulty

```python
import jax.numpy as jnp

weights = jnp.ones((48, 10))
images = jnp.ones((2, 4, 4, 2))
print((images.reshape(2, -1) @ weights).shape)
```

## Fixed

```python
import jax.numpy as jnp

weights = jnp.ones((32, 10))
images = jnp.ones((2, 4, 4, 2))
print((images.reshape(2, -1) @ weights).shape)
```
"""

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Axis, Crash, Graph, Value
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.operands import listed
from shapelint_rules.causes.sides import of_rank, unequal_axes

RULE = Rule("matmul-size", Severity.ERROR, __doc__)


@RULE.on_crash(Tier.OPERATION)
def contraction(graph: Graph, crash: Crash) -> Finding | None:
    if crash.inside("einsum", "_einsum"):
        return _einsum(crash)
    if not crash.inside("dot_general", "matmul", "dot", "tensordot") or len(crash.operands) != 2:
        return None
    left, right = crash.operands
    product = crash.frame("matmul")
    first = next(iter(product.arrays.values()), None) if product else None
    if first is not None and first.shape == right.shape != left.shape:
        left, right = right, left  # `__rmatmul__`
    axes = _contracted(crash, left, right)
    if not axes:
        return None
    message = f"cannot multiply `{left.type}` by `{right.type}`"
    message += f": {axes[0].size} is not {axes[1].size}"
    weights, data = sorted(axes, key=lambda axis: axis.value.parameter is None)
    is_equinox = any(call.framework == "equinox" for call in crash.calls[-1:])
    if is_equinox and weights.value.parameter and data.value.shape[1:][-1:] == (weights.size,):
        help = "an Equinox layer takes one example: map it over the other axes with `jax.vmap`"
        return blame(crash, message, [of_rank(data.value, 1, (weights.size,))], help=help)
    help = f"build the layer for {data.size} features, or give it {weights.size}"
    if weights.size in data.value.shape:
        help = f"move the axis of size {weights.size} to where the layer reads its features"
    help *= weights.value.parameter is not None
    return blame(crash, message, unequal_axes(*axes, aligned=False), help=help)


def _contracted(crash: Crash, left: Value, right: Value) -> list[Axis]:
    if not left.rank or not right.rank:
        return []
    pairs = [(left.rank - 1, max(right.rank - 2, 0))]
    called = crash.frame("dot_general")
    if called is not None and not crash.inside("matmul", "dot"):
        numbers = called.settings.get("dimension_numbers", [])
        pairs = [pair for sides in numbers for pair in zip(*sides, strict=False)] or pairs
    else:
        pairs += zip(range(left.rank - 3, -1, -1), range(right.rank - 3, -1, -1), strict=False)
    for a, b in pairs:
        if a < left.rank and b < right.rank and left.shape[a] != right.shape[b]:
            return [Axis(left, a), Axis(right, b)]
    return []


def _einsum(crash: Crash) -> Finding | None:
    called = crash.frame("einsum")
    texts = [s for s in (called.settings.values() if called else ()) if isinstance(s, str)]
    terms = texts[0].replace(" ", "").partition("->")[0].split(",") if texts else []
    if len(terms) != len(crash.operands):
        return None
    seen: dict[str, Axis] = {}
    for term, operand in zip(terms, crash.operands, strict=True):
        head, ellipsis, tail = term.partition("...")
        named = len(head) + len(tail)
        if named > operand.rank or (named < operand.rank and not ellipsis):
            message = f"`einsum` names {named} axes, `{term}`, but gets `{operand.type}`"
            return blame(crash, message, [of_rank(operand, named)])
        positions = [*range(len(head)), *range(operand.rank - len(tail), operand.rank)]
        for letter, position in zip(head + tail, positions, strict=True):
            axis = Axis(operand, position)
            other = seen.setdefault(letter, axis) if axis.size > 1 else axis
            if other.size != axis.size:
                message = f"`{letter}` is both {other.size} and {axis.size} in an `einsum` of "
                sides = unequal_axes(other, axis, aligned=False)
                return blame(crash, message + listed(crash.operands), sides)
    return None
