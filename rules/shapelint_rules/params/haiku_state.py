"""A Haiku function with state is wrapped in plain `hk.transform`.

BatchNorm and other stateful modules need `hk.transform_with_state`, whose `init` and `apply` carry
the state. This rule sees it at run time, wherever the state is made.

## Faulty

```python
import haiku as hk
import jax
import jax.numpy as jnp

layers = {"norm": lambda x: hk.BatchNorm(True, True, 0.9)(x, True)}
model = hk.transform(layers["norm"])
print(model.init(jax.random.key(0), jnp.ones((2, 4))))
```

## Fixed

```python
import haiku as hk
import jax
import jax.numpy as jnp

layers = {"norm": lambda x: hk.BatchNorm(True, True, 0.9)(x, True)}
model = hk.transform_with_state(layers["norm"])
print(model.init(jax.random.key(0), jnp.ones((2, 4))))
```
"""

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Crash, Graph
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.labels import at

RULE = Rule("haiku-state", Severity.ERROR, __doc__, any_shapes=True)


@RULE.on_crash(Tier.VARIABLES)
def state_without_a_carrier(graph: Graph, crash: Crash) -> Finding | None:
    if not crash.raised("NonEmptyStateError") and "transform_with_state" not in crash.message:
        return None
    if crash.raised("TypeError"):  # a wrong argument, whose message has state as a guess
        return None
    latest = [call for call in crash.earlier_calls if call.kind in ("init", "apply")][-1:]
    made = (p for p in graph.parameters if p.call.application in latest)
    state = [parameter for parameter in made if parameter.collection == "state"]
    causes = [c for call in latest for c in at(call.made_at, "plain `transform` drops state")]
    causes += [label for p in state[:1] for label in at(p.span, f"`{p.name}` is state")]
    message = "this function has state, which `hk.transform` cannot carry"
    return blame(crash, message, first=causes, help="use `hk.transform_with_state`")
