"""State that is treated as the same on every device depends on one device's data.

Without a `pmean` of its gradients each replica trains alone on its own share of the data, and the
one that is kept has seen only that share. The rule needs the program to treat the state as
replicated: a `shard_map` declares it so, or it starts as copies of one array and the first copy is
later taken for all. Ensembles, whose members start apart or are used one by one, and local SGD,
which averages the state now and then, are left alone.

## Faulty

```python
import jax
import jax.numpy as jnp

devices = jax.local_device_count()


def step(w, x):
    grad = jax.grad(lambda w: jnp.tanh(x @ w).var())(w)
    return w - 0.1 * grad


step = jax.pmap(step, "devices")
w = jax.tree.map(lambda leaf: jnp.stack([leaf] * devices), jnp.ones((4, 3)))
for _ in range(3):
    w = step(w, jnp.arange(devices * 32.0).reshape(devices, 8, 4))
print(w[0])
```

## Fixed

```python
import jax
import jax.numpy as jnp

devices = jax.local_device_count()


def step(w, x):
    grad = jax.grad(lambda w: jnp.tanh(x @ w).var())(w)
    return w - 0.1 * jax.lax.pmean(grad, "devices")


step = jax.pmap(step, "devices")
w = jax.tree.map(lambda leaf: jnp.stack([leaf] * devices), jnp.ones((4, 3)))
for _ in range(3):
    w = step(w, jnp.arange(devices * 32.0).reshape(devices, 8, 4))
print(w[0])
```
"""

import re
from collections.abc import Iterator

from shapelint.plugin import Finding, Label, Rule, Severity, Span
from shapelint.plugin.step import Drift, Role, copied, downstream, drifts_of, steps_of
from shapelint.plugin.trace import Graph
from shapelint_rules.silent.code.places import elsewhere, one_per_line
from shapelint_rules.silent.weights.step_telling import calls_named, path, spans_within

RULE = Rule("replica-drift", Severity.WARNING, __doc__, any_shapes=True)

_FIRST = re.compile(r"\[0(, *(:|\.\.\.))*\]$")
_AVERAGING = re.compile(r"\b(mean|average|sum|median)\(")


@RULE.on_trace
def check(graph: Graph) -> Iterator[Finding]:
    findings = (_tell(graph, drift) for drift in drifts_of(steps_of(graph)))
    return one_per_line(filter(None, findings))


def _tell(graph: Graph, drift: Drift) -> Finding | None:
    role = drift.leaves[0].role
    if drift.is_declared:
        treated = next(calls_named(graph, "shard_map", near=drift.path[-1].span), None)
        how = "declares the result the same on every device"
    else:
        treated, is_deliberate = _first_copy_taken(graph, drift)
        how = "keeps the first device's copy"
        is_meant_alike = (
            role is Role.PARAMETERS and drift.collective and not drift.pools_predictions
        )
        if is_deliberate or not (treated or is_meant_alike):
            return None
    outer = len(drift.exit.spans)
    own = [node for node in drift.path if len(node.spans) > outer]
    # The line of the step that runs the model, or differentiates it.
    scoring = next((node for node in reversed(own) if node.phase), None)
    taken = next(iter(spans_within(scoring)[-1:]), None) if scoring else None
    update = drift.leaves[0].update
    at = taken if role is Role.STATISTICS or update is None else update.span
    if at is None:
        return None
    what = "gradients" if role is Role.PARAMETERS else str(role)
    source = (taken, f"gives one device's {what}")
    averaged = (drift.collective.span if drift.collective else None, "combines something else")
    return Finding(
        f"each device updates its own copy of the {role} from its own data, so they drift apart",
        Label(at, "has no collective on the way to it"),
        elsewhere(
            at, source, (update.span if update else None, "updates them"), (treated, how), averaged
        ),
        notes=("the copy that is kept has seen one device's share of the data",),
        help=f"average the {what} over the devices with `jax.lax.pmean`",
        flow=path(source, *own[-4:], (at, "updates this device's copy"), (treated, how)),
    )


def _first_copy_taken(graph: Graph, drift: Drift) -> tuple[Span | None, bool]:
    """Where it is, and whether the program also averages the copies or takes them one by one."""
    results = downstream(
        [new for leaf in drift.leaves for new in leaf.new],
        lambda node, _: node.name == "merge" or copied(node.outputs[0]) is not None,
    )
    users = (node for array in results for node in array.users)
    first = next((node.span for node in users if node.name == "first_replica"), None)
    stacks = {stack for stack in drift.stacks if len(stack.shape) > 1}
    for operation in graph.operations:
        span = operation.span if any(v.type in stacks for v in operation.inputs[:1]) else None
        if span is None or all(v.shape != operation.inputs[0].shape[1:] for v in operation.outputs):
            continue
        if operation.kind == "host" and _AVERAGING.search(graph.text(span)):
            return first, True
        if _FIRST.search(graph.text(span)):
            first = first or span
    for site in graph.sites:
        if any(value.type in stacks for value in site.values):
            line = graph.sources.line(site.span.path, site.span.end_line)
            index = re.match(r"\[[^\]]*\]", line[site.span.end_column - 1 :])
            if index and _FIRST.match(index[0]):
                first = first or site.span
            elif index and re.fullmatch(r"\[-?\w+\]", index[0]):
                return first, True
    return first, False
