"""A layer needs a random stream that it was not given.

Dropout and sampling draw keys from what `apply` is passed: `rngs=` in linen, the `rng` argument in
Haiku. In NNX they come from the `nnx.Rngs` that the module was built with. The finding names the
line that left the stream out.

## Faulty

```python
import jax
import jax.numpy as jnp
from flax import linen as nn

model = nn.Dropout(0.5, deterministic=False)
key = jax.random.key(0)
print(model.apply({}, jnp.ones(4)))
```

## Fixed

```python
import jax
import jax.numpy as jnp
from flax import linen as nn

model = nn.Dropout(0.5, deterministic=False)
key = jax.random.key(0)
print(model.apply({}, jnp.ones(4), rngs={"dropout": key}))
```
"""

import re

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Crash, Graph
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.labels import at
from shapelint_rules.causes.objects import wrong_objects
from shapelint_rules.params.applications import blame_arguments, transforms_around

RULE = Rule("missing-rng", Severity.ERROR, __doc__, any_shapes=True)

_OR_NOT = "or switch off the randomness for this call"


@RULE.on_crash(Tier.VARIABLES)
def no_key(graph: Graph, crash: Crash) -> Finding | None:
    application = crash.application
    if application is None:
        return None
    if crash.raised("MissingRNGError"):
        callers = application.stack.beneath_user if application.stack else []
        hidden = any(frame.path.endswith("multi_transform.py") for frame in callers)
        causes = at(application.made_at, "`without_apply_rng` leaves apply without a key") * hidden
        causes += at(application.span, "no key is passed here")
        message = "this needs a random key, but the transformed function has none"
        return blame(crash, message, first=causes, help=f"pass a key to apply, {_OR_NOT}")
    asking = crash.frame("make_rng")
    if not crash.raised("InvalidRngError") or asking is None:
        return None
    stream = asking.settings.get("name", "params")
    message = f"this needs the random stream `{stream}`"
    if stream in application.streams:
        message += ", which a lifted transform does not pass on"
        causes = transforms_around(crash, f"`split_rngs` lacks `{stream}`")
        return blame(crash, message, first=causes, help=f'add `"{stream}"` to `split_rngs`')
    given = f"only `{'`, `'.join(application.streams)}`" if application.streams else "no stream"
    help = f'pass `rngs={{"{stream}": key}}`, {_OR_NOT}'
    return blame_arguments(crash, message, f"{application.kind} is given {given}", help)


@RULE.on_crash(Tier.VARIABLES)
def no_nnx_stream(graph: Graph, crash: Crash) -> Finding | None:
    stream = re.match(r"No (?:RngStream|RNG) named '(\w+)'", crash.headline)
    if stream is None:
        return None
    message = f"this needs the random stream `{stream[1]}`"
    help = f"pass `{stream[1]}=seed` to `nnx.Rngs`, or a default seed as its first argument"
    return blame(crash, message, wrong_objects(crash, "Rngs"), help=help)
