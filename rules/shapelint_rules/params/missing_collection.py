"""`apply` is not given a collection that the model reads.

BatchNorm keeps its statistics in `batch_stats` (in Haiku, in the state), beside `params`.
Evaluation code often passes the parameters alone.

## Faulty

```python
import jax
import jax.numpy as jnp
from flax import linen as nn

model = nn.BatchNorm(use_running_average=True)
variables = model.init(jax.random.key(0), jnp.ones((2, 4)))
print(model.apply({"params": variables["params"]}, jnp.ones((2, 4))))
```

## Fixed

```python
import jax
import jax.numpy as jnp
from flax import linen as nn

model = nn.BatchNorm(use_running_average=True)
variables = model.init(jax.random.key(0), jnp.ones((2, 4)))
print(model.apply(variables, jnp.ones((2, 4))))
```
"""

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Crash, Graph
from shapelint_rules.params.applications import blame_arguments, created_in, init_for

RULE = Rule("missing-collection", Severity.ERROR, __doc__, any_shapes=True)


@RULE.on_crash(Tier.VARIABLES)
def not_passed(graph: Graph, crash: Crash) -> Finding | None:
    asked, application = crash.parameter, crash.application
    if asked is None or application is None or application.kind != "apply":
        return None
    given = sorted({path[0] for path in application.variables if path})
    if asked.collection in given or asked.value is not None:
        return None
    init = init_for(graph, application)
    if init and not any(made.collection == asked.collection for made in created_in(graph, init)):
        return None  # init never made it, which is another fault
    passed = f"only `{'`, `'.join(given[:4])}`" if given else "no variables"
    name = f"`{asked.collection}`"
    message = f"`{asked.name}` needs the collection {name}, which apply was not given"
    help = f"keep {name} from init, and pass it to apply"
    at_init = f"init returned {name} here"
    return blame_arguments(crash, message, f"this passes {passed}", help, at_init)
