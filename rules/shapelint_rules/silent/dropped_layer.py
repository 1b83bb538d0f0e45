"""A layer runs, but its output is dropped, so its weights never get a gradient.

Most often the next line reads the wrong variable. The rule needs both facts: the weights reach no
loss and no output of the model, and the function never reads what it assigned. A head that is
returned, used by another method or assigned to `_` is left alone.

## Faulty

```python
import flax.linen as nn
import jax
import jax.numpy as jnp


class Net(nn.Module):
    @nn.compact
    def __call__(self, x):
        h = nn.relu(nn.Dense(8)(x))
        h = nn.relu(nn.Dense(8)(x))
        return nn.Dense(1)(h)


x = jnp.ones((2, 4))
print(Net().apply(Net().init(jax.random.key(0), x), x))
```

## Fixed

```python
import flax.linen as nn
import jax
import jax.numpy as jnp


class Net(nn.Module):
    @nn.compact
    def __call__(self, x):
        h = nn.relu(nn.Dense(8)(x))
        h = nn.relu(nn.Dense(8)(h))
        return nn.Dense(1)(h)


x = jnp.ones((2, 4))
print(Net().apply(Net().init(jax.random.key(0), x), x))
```
"""

import ast
from collections.abc import Collection, Iterator
from functools import cache

from shapelint.plugin import Finding, Label, Rule, Severity
from shapelint.plugin.trace import Frame, Graph, Operation, Value, training_of
from shapelint_rules.silent.code.liveness import Fate, Use, fate_of
from shapelint_rules.silent.code.places import elsewhere, in_init, one_per_line, user_frames
from shapelint_rules.silent.code.syntax import syntax_of
from shapelint_rules.silent.weights.reach import reach_of

RULE = Rule("dropped-layer", Severity.WARNING, __doc__)


@RULE.on_trace
def check(graph: Graph) -> Iterator[Finding]:
    return one_per_line(_findings(graph))


def _findings(graph: Graph) -> Iterator[Finding]:
    reach, training = reach_of(graph), training_of(graph)
    if not reach.idle:
        return
    fate_at = cache(lambda frame: _fate(graph, frame))
    last_used = {op.stack: op for op in graph.operations if reach.used.intersection(op.outputs)}
    seen: set[Value] = set()
    for operation in reversed(graph.operations):  # the end of a dead chain speaks for all of it
        if not _is_dead_end(graph, operation):
            continue
        for frame in filter(reach.is_in_model, user_frames(operation.stack)):
            fate = fate_at(frame)
            later = last_used.get(operation.stack, operation).index > operation.index
            if fate.use is Use.READ or (fate.use is Use.LAST_TURN and not later):
                continue
            idle, pending = [], list(operation.outputs)
            while pending:
                value = pending.pop()
                if value not in seen and value not in reach.used:
                    seen.add(value)
                    idle += [value] if value in reach.idle else []
                    pending += [] if value in training.weights else training.sources(value)
            if idle:
                yield _finding(graph, frame, fate, idle)
            break


def _is_dead_end(graph: Graph, operation: Operation) -> bool:
    if operation.kind != "jax" or in_init(operation.call):
        return False
    learned, used = training_of(graph).learned, reach_of(graph).used
    outputs = operation.outputs
    return not learned.isdisjoint(outputs) and not any(_is_read(v, used) for v in outputs)


def _is_read(value: Value, used: Collection[Value]) -> bool:
    """To come out of a `vmap` is no use yet."""
    return value in used or any(
        user.name != "stack-mapped" or _is_read(user.outputs[0], used) for user in value.users
    )


def _fate(graph: Graph, frame: Frame) -> Fate:
    syntax, span = syntax_of(graph), frame.span
    statement = syntax.statement(span)
    if span is None or statement is None or frame.function.startswith("<"):
        return Fate(Use.READ)
    if not isinstance(statement, ast.Expr):
        return fate_of(syntax, statement)
    # A bare call may work by its side effects, unless it is a layer's.
    is_whole = syntax.ends_with(statement.value, span)
    if not syntax.has_columns:  # any call among the arguments may be the one that ran
        arguments = (n for a in getattr(statement.value, "args", ()) for n in ast.walk(a))
        is_whole = not any(isinstance(node, ast.Call) for node in arguments)
    is_layer = frame in reach_of(graph).layer_calls
    return Fate(Use.NEVER if is_whole and is_layer else Use.READ)


def _finding(graph: Graph, frame: Frame, fate: Fate, idle: list[Value]) -> Finding:
    span = frame.span
    assert span is not None
    names = ["/".join(v.parameter.call.path) or v.parameter.name for v in idle if v.parameter]
    layer = f"`{min(names)}`" if names else f"the weight `{max(idle, key=lambda v: v.rank).type}`"
    label = {
        Use.OVERWRITTEN: f"`{fate.name}` is overwritten before it is read",
        Use.LAST_TURN: f"the next turn of the loop overwrites `{fate.name}` without reading it",
    }.get(fate.use, f"`{fate.name}` is never read" if fate.name else "the result is not assigned")
    overwritten = syntax_of(graph).span(span.path, fate.by) if fate.by else None
    return Finding(
        f"the output of {layer} is dropped, so it is never trained",
        Label(span, label),
        elsewhere(span, (overwritten, f"assigns `{fate.name}` again")),
        help="pass the output on to the next layer, or remove the layer",
    )
