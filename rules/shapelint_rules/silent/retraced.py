"""A jitted function is traced again and again, because the shape of an argument keeps changing.

Each new shape costs a whole compilation. The note appears from the fourth shape that one line
passes, and names the argument.

## Faulty

```python
import jax
import numpy as np


@jax.jit
def total(tokens):
    return tokens.sum()


for length in range(1, 9):
    print(total(np.ones(length)))
```

## Fixed

```python
import jax
import numpy as np


@jax.jit
def total(tokens):
    return tokens.sum()


for length in range(1, 9):
    print(total(np.pad(np.ones(length), (0, 8 - length))))
```
"""

from collections import defaultdict
from collections.abc import Iterator

from shapelint.plugin import Finding, Label, Rule, Severity
from shapelint.plugin.trace import Graph, Operation, Story, Value, show_path, show_shape
from shapelint_rules.silent.code.places import elsewhere, one_per_line

RULE = Rule("retraced", Severity.NOTE, __doc__)

_MIN_TRACES = 4  # training, evaluation and a last short batch make three


@RULE.on_trace
def check(graph: Graph) -> Iterator[Finding]:
    traces: dict[object, dict[object, Operation]] = defaultdict(dict)
    inside = {body.stack.user for body in graph.bodies if body.stack}
    for op in graph.operations:
        frame = op.stack.user if op.stack else None
        if not op.functions or frame is None or op.call is not None:
            continue
        # A function that another one calls is compiled as a part of that.
        if frame.caller is None or inside.isdisjoint(frame.caller.outward()):
            kinds = tuple((value.type.dtype, value.rank) for value in op.inputs)
            traces[op.stack, op.name, kinds].setdefault(tuple(v.shape for v in op.inputs), op)
    often = (list(calls.values()) for calls in traces.values() if len(calls) >= _MIN_TRACES)
    return one_per_line(filter(None, (_finding(graph, calls) for calls in often)))


def _finding(graph: Graph, calls: list[Operation]) -> Finding | None:
    last = calls[-1]
    shapes = [
        list(dict.fromkeys(c.inputs[i].shape for c in calls)) for i in range(len(last.inputs))
    ]
    index = max(range(len(shapes)), key=lambda i: len(shapes[i]))
    seen, operand = shapes[index], last.inputs[index]
    if last.span is None or operand.parameter is not None:  # mapped over a tree of weights
        return None
    axis = max(range(operand.rank), key=lambda a: len({shape[a] for shape in seen}))
    origin = Story(operand, axis).origin
    listed = ", ".join(f"`{show_shape(shape)}`" for shape in seen[:4]) + ", ..." * (len(seen) > 4)
    arguments = {f.arguments[index] for call in calls for f in call.functions}
    return Finding(
        f"`{last.name}` is traced and compiled {len(calls)} times, "
        f"because the shape of {_name(graph, arguments) or f'its array {index + 1}'} changes",
        Label(last.span, listed),
        elsewhere(last.span, (origin.span if origin else None, f"axis {axis} gets its size here")),
        help="pad the argument to one size, or to a few",
    )


def _name(graph: Graph, arguments: set[Value | None]) -> str | None:
    inputs = (item for call in graph.calls for item in call.inputs.items())
    return next((f"`{show_path(path)}`" for path, value in inputs if value in arguments), None)
