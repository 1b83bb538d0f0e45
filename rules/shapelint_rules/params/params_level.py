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
from shapelint_rules.params.applications import blame_arguments

RULE = Rule("params-level", Severity.ERROR, __doc__, any_shapes=True)


@RULE.on_crash(Tier.SETUP)
def wrong_depth(graph: Graph, crash: Crash) -> Finding | None:
    asked, application = crash.parameter, crash.application
    if application is None or application.kind != "apply":
        return None
    paths = {"/".join(path) for path in application.variables}
    missing = asked.name if asked is not None and asked.value is None else None
    is_doubled = f"params/params/{missing}" in paths
    if is_doubled or crash.raised("ApplyScopeInvalidVariablesStructureError"):
        return blame_arguments(
            crash,
            "the variables are wrapped in `params` twice",
            "it gets `params/params/...` here",
            help="pass what init returned as it is, or take its `params` first",
            at_init="what init returns has a `params` level already",
        )
    if missing in paths and not any(path.startswith("params/") for path in paths):
        message, text = "the variables lack their `params` level", "this passes the bare parameters"
        return blame_arguments(crash, message, text, 'pass `{"params": params}`', "from here")
    return None
