"""A model is causal along an axis, but one part lets later positions reach earlier ones.

The training loss falls fast, because the model reads what it is to predict, and generation is poor.
A part is causal if its attention has a triangular mask, its convolution is padded on the left
alone, or its targets are its inputs shifted by one. What leaks is self-attention with no such mask,
a window that reaches ahead, or a normalisation over the axis. Both must lie on one way to a loss
with a term for each position. So encoders with cross-attention, prefix masks, masks that are data,
models that reverse the axis and classifiers that pool are left alone.

## Faulty

```python
import flax.linen as nn
import jax
import jax.numpy as jnp


class Forecaster(nn.Module):
    @nn.compact
    def __call__(self, x):
        x = nn.relu(nn.Conv(8, (3,), padding="CAUSAL")(x))
        return nn.Conv(1, (3,), padding="SAME")(x)


x, y = jnp.ones((4, 16, 1)), jnp.zeros((4, 16, 1))
params = Forecaster().init(jax.random.key(0), x)
jax.grad(lambda params: ((Forecaster().apply(params, x) - y) ** 2).mean())(params)
```

## Fixed

```python
import flax.linen as nn
import jax
import jax.numpy as jnp


class Forecaster(nn.Module):
    @nn.compact
    def __call__(self, x):
        x = nn.relu(nn.Conv(8, (3,), padding="CAUSAL")(x))
        return nn.Conv(1, (3,), padding="CAUSAL")(x)


x, y = jnp.ones((4, 16, 1)), jnp.zeros((4, 16, 1))
params = Forecaster().init(jax.random.key(0), x)
jax.grad(lambda params: ((Forecaster().apply(params, x) - y) ** 2).mean())(params)
```
"""

from collections.abc import Iterator

from shapelint.plugin import Finding, Label, Rule, Severity, Span
from shapelint.plugin.step import Leak, leaks_of, steps_of
from shapelint.plugin.trace import Graph
from shapelint_rules.silent.code.places import elsewhere, one_per_line
from shapelint_rules.silent.code.syntax import own_attribute, syntax_of
from shapelint_rules.silent.weights.step_telling import path

RULE = Rule("future-leak", Severity.WARNING, __doc__, any_shapes=True)

_HELP = {
    "attention": "give it the causal mask",
    "convolution": 'pad it on the left alone, as `padding="CAUSAL"` does',
    "pooling": "pad it on the left alone",
    "normalisation": "reduce over the features alone, as a layer norm does",
}
_CAUSAL = {
    "attention": "is causal: its mask hides later positions",
    "convolution": "is causal: it is padded on the left",
    "pooling": "is causal: it is padded on the left",
    "shift": "the targets are these inputs, one position on",
}


@RULE.on_trace
def check(graph: Graph) -> Iterator[Finding]:
    leaks = (leak for leak in leaks_of(steps_of(graph)) if not _is_one_number(leak))
    return one_per_line(filter(None, (_tell(graph, leak) for leak in leaks)))


def _is_one_number(leak: Leak) -> bool:
    """Such as the scale of a quantiser, which says next to nothing of any position."""
    return leak.leaks.kind == "normalisation" and leak.leaks.node.outputs[0].size == 1


def _tell(graph: Graph, leak: Leak) -> Finding | None:
    mixer, spans, causal = leak.leaks, leak.leaks.node.spans, leak.causal.node.spans
    if not spans:
        return None
    ahead = f"{mixer.reach} position{'s' * (mixer.reach > 1)} ahead"
    reads = f"reads {ahead}" if mixer.reach else "reads every position"
    # Where the two share a class, the call that they do not share gave the wrong argument.
    own = [span for span in spans if span not in causal]
    contrast = next((span for span in causal if span not in spans), next(iter(causal), None))
    made = [(_made_at(graph, spans[0]), "makes the layer")]
    calls = [(span, "calls it") for span in own[:2] if span != spans[0]]
    labels = [*calls[:1], *made, *calls[1:]] if mixer.kind == "attention" else [*made, *calls]
    shown = elsewhere(spans[0], *labels)[:2]
    told = (contrast, _CAUSAL[leak.causal.kind])
    return Finding(
        f"this {mixer.kind} lets later positions reach earlier ones, in a model that is causal",
        Label(spans[0], reads),
        elsewhere(spans[0], *((label.span, label.text) for label in shown), told),
        notes=("the model can read what it predicts, so its loss is low and its samples are poor",),
        help=_HELP[mixer.kind],
        flow=path(told, (spans[0], reads), *leak.path, (leak.path[-1].span, "is scored")),
    )


def _made_at(graph: Graph, span: Span) -> Span | None:
    """Where the layer that is called here was constructed, with its padding or its axes."""
    made = next((call.made_at for call in graph.calls if call.span == span and call.made), None)
    syntax = syntax_of(graph)
    statement = syntax.statement(span)
    owner = syntax.class_around(statement) if statement else None
    if made is not None or owner is None:
        return made
    names = filter(None, (own_attribute(call.func) for call in syntax.calls(span)))
    return next(filter(None, (syntax.attribute_made(owner.name, name) for name in names)), None)
