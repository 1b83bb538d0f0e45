"""A parameter is trained, but nothing reads it, so the loss never reaches it.

Its gradient is always zero: a step of the model is missing. The rule needs both facts: the
parameter affects no loss and no output, and no line reads the name that holds it. Target networks,
frozen parts, heads that another method uses and bare arrays that a module keeps are left alone.
The rule also reports a loss that ignores the argument that it is differentiated by, most often
because it reads `state.params` from outside.

## Faulty

```python
import jax.numpy as jnp
from flax import nnx


class Net(nnx.Module):
    def __init__(self, rngs):
        self.hidden = nnx.Linear(4, 4, rngs=rngs)
        self.norm = nnx.LayerNorm(4, rngs=rngs)

    def __call__(self, x):
        return self.hidden(x)


nnx.grad(lambda net: net(jnp.ones((2, 4))).mean())(Net(nnx.Rngs(0)))
```

## Fixed

```python
import jax.numpy as jnp
from flax import nnx


class Net(nnx.Module):
    def __init__(self, rngs):
        self.hidden = nnx.Linear(4, 4, rngs=rngs)
        self.norm = nnx.LayerNorm(4, rngs=rngs)

    def __call__(self, x):
        return self.norm(self.hidden(x))


nnx.grad(lambda net: net(jnp.ones((2, 4))).mean())(Net(nnx.Rngs(0)))
```
"""

from collections.abc import Iterator

from shapelint.plugin import Finding, Label, Rule, Severity
from shapelint.plugin.trace import Frame, Graph, Value, training_of
from shapelint_rules.silent.code.liveness import Use, fate_of
from shapelint_rules.silent.code.places import one_per_line, user_frames
from shapelint_rules.silent.code.syntax import assigned_attribute, syntax_of
from shapelint_rules.silent.weights.reach import reach_of
from shapelint_rules.silent.weights.sharing import mixups
from shapelint_rules.silent.weights.unread import ignored_arguments, unread_items

RULE = Rule("unreached-parameter", Severity.WARNING, __doc__)


@RULE.on_trace
def check(graph: Graph) -> Iterator[Finding]:
    return one_per_line(_findings(graph)) if graph.losses else iter(())


def _findings(graph: Graph) -> Iterator[Finding]:
    yield from ignored_arguments(graph)
    trained, idle = training_of(graph).differentiated, reach_of(graph).idle
    unread = [v for v in graph.values if v in trained and v in idle]
    if not unread:
        return
    yield from unread_items(graph, unread)
    # A line that also makes weights which are used, in another layer or step, is doing its job.
    busy = {frame.span for v in trained - idle for frame in _declarations(graph, v)}
    explained = {(m.twin_made.path, m.twin_made.line) for m in mixups(graph)}
    for frame in dict.fromkeys(frame for value in unread for frame in _declarations(graph, value)):
        span = frame.span
        if span is None or span in busy or (span.path, span.line) in explained:
            continue
        name = _unread_name(graph, frame)
        if name is not None:
            yield Finding(
                f"the loss never reaches the weights in `{name}`",
                Label(span, f"`{name}` is never read"),
                help="use it in the forward pass, or remove it",
            )


def _declarations(graph: Graph, value: Value) -> list[Frame]:
    """The user's lines that were running when the weight was declared, or else made."""
    parameter = value.parameter
    if parameter is not None and parameter.call.framework in ("linen", "haiku"):
        is_of_a_layer = parameter.span == parameter.call.span  # which `dropped-layer` reports
        # An array that is only kept, as `self.mask_token` is, lets published weights load.
        is_kept = assigned_attribute(syntax_of(graph).statement(parameter.span)) is not None
        return [] if is_of_a_layer or is_kept else user_frames(parameter.stack)[:1]
    seen = set()
    while value.passed and value not in seen:
        seen.add(value)
        value = value.passed[0]
    made = value.producer
    return user_frames(made.stack) if made and made.kind == "parameter" else []


def _unread_name(graph: Graph, frame: Frame) -> str | None:
    syntax = syntax_of(graph)
    statement = syntax.statement(frame.span)
    if statement is None:
        return None
    attribute, owner = assigned_attribute(statement), syntax.class_around(statement)
    if attribute is not None and owner is not None:
        return f"self.{attribute}" if syntax.is_never_read(attribute, owner) else None
    fate = fate_of(syntax, statement)
    return fate.name if fate.use is Use.NEVER and reach_of(graph).is_in_model(frame) else None
