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

from shapelint.plugin import Finding, Label, Rule, Severity, Tier
from shapelint.plugin.trace import Crash, Graph, names_of
from shapelint_rules.causes.labels import at, finding
from shapelint_rules.params.applications import applied_here, given_to_it, transforms_around

RULE = Rule("missing-rng", Severity.ERROR, __doc__, any_shapes=True)


@RULE.on_crash(Tier.VARIABLES)
def no_key(graph: Graph, crash: Crash) -> Finding | None:
    application = crash.application
    if crash.raised("MissingRNGError") and application is not None:
        callers = application.stack.beneath_user if application.stack else []
        hidden = any(frame.path.endswith("multi_transform.py") for frame in callers)
        made = application.made_at if hidden else None
        causes = at(made, "`without_apply_rng` leaves apply without a key")
        return finding(
            crash,
            "this needs a random key, but the transformed function has none",
            [*causes, *applied_here(crash, "no key is passed here")],
            help="pass a key to apply, or switch off the randomness for this call",
        )
    asking = crash.frame("make_rng")
    if not crash.raised("InvalidRngError") or asking is None or application is None:
        return None
    stream = asking.settings.get("name", "params")
    if stream in application.streams:
        return finding(
            crash,
            f"this needs the random stream `{stream}`, which a lifted transform does not pass on",
            transforms_around(graph, crash, f"`split_rngs` lacks `{stream}`"),
            help=f'add `"{stream}"` to `split_rngs`',
        )
    given = f"only `{'`, `'.join(application.streams)}`" if application.streams else "no stream"
    return finding(
        crash,
        f"this needs the random stream `{stream}`",
        [*applied_here(crash, f"{application.kind} is given {given}"), *given_to_it(graph, crash)],
        help=f'pass `rngs={{"{stream}": key}}`, or switch off the randomness for this call',
    )


@RULE.on_crash(Tier.VARIABLES)
def no_nnx_stream(graph: Graph, crash: Crash) -> Finding | None:
    stream = re.match(r"No (?:RngStream|RNG) named '(\w+)'", crash.headline)
    if stream is None or crash.span is None:
        return None
    sources = names_of(graph).definitions(crash.span, crash.stack)
    made = [s for s in sources if "Rngs(" in graph.text(s.span)]
    return finding(
        crash,
        f"this needs the random stream `{stream[1]}`",
        [Label(each.span, f"this has no `{stream[1]}`, and no default") for each in made]
        or sources,
        help=f"pass `{stream[1]}=seed` to `nnx.Rngs`, or a default seed as its first argument",
    )
