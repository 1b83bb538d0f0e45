"""The `params` level of the variables is missing or doubled.

linen's `init` returns `{"params": ...}` and `apply` wants the same. Unwrapping it without wrapping
it again, or wrapping it twice, hides every parameter.

## Faulty

```python
import jax
import jax.numpy as jnp
from flax import linen as nn

model = nn.Sequential([nn.Dense(4)])
params = model.init(jax.random.key(0), jnp.ones(3))["params"]
print(model.apply(params, jnp.ones(3)))
```

## Fixed

```python
import jax
import jax.numpy as jnp
from flax import linen as nn

model = nn.Sequential([nn.Dense(4)])
params = model.init(jax.random.key(0), jnp.ones(3))["params"]
print(model.apply({"params": params}, jnp.ones(3)))
```
"""

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Crash, Graph
from shapelint_rules.causes.labels import at, finding
from shapelint_rules.params.applications import applied_here, given_to_it, init_for

RULE = Rule("params-level", Severity.ERROR, __doc__, any_shapes=True)


@RULE.on_crash(Tier.SETUP)
def wrong_depth(graph: Graph, crash: Crash) -> Finding | None:
    asked, application = crash.parameter, crash.application
    if application is None or application.kind != "apply":
        return None
    paths = {"/".join(path) for path in application.variables}
    missing = asked.name if asked is not None and asked.value is None else None
    init = init_for(graph, application)
    given = given_to_it(graph, crash)
    initialised = init.span if init else None
    if (
        crash.raised("ApplyScopeInvalidVariablesStructureError")
        or f"params/params/{missing}" in paths
    ):
        causes = at(initialised, "what init returns has a `params` level already")
        return finding(
            crash,
            "the variables are wrapped in `params` twice",
            [*causes, *applied_here(crash, "it gets `params/params/...` here"), *given],
            help="pass what init returned as it is, or take its `params` first",
        )
    if missing in paths and not any(path.startswith("params/") for path in paths):
        return finding(
            crash,
            "the variables lack their `params` level",
            [
                *applied_here(crash, "this passes the bare parameters"),
                *at(initialised, "from here"),
                *given,
            ],
            help='pass `{"params": params}`',
        )
    return None
