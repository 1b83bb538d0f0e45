"""The program crashes, and no other rule explains why.

The finding gives the exception and the line of yours that led to it. That includes a crash in a
thread or a loader's worker, and one that a handler logs and then goes past. A crash that an absent
package, file or argument, or a placeholder's value, may have caused is a stop instead.

## Faulty

```python
import jax.numpy as jnp

batch = {"image": jnp.ones((8, 4))}
print(batch["images"].mean())
```

## Fixed

```python
import jax.numpy as jnp

batch = {"image": jnp.ones((8, 4))}
print(batch["image"].mean())
```
"""

import re

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Crash, Graph
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.labels import set_up
from shapelint_rules.causes.objects import removals, wrong_objects
from shapelint_rules.causes.tracers import traced_causes

RULE = Rule("program-error", Severity.ERROR, __doc__)


@RULE.on_crash(Tier.LAST)
def any_crash(graph: Graph, crash: Crash) -> Finding:
    said = re.sub(r" at 0x[0-9a-f]+", "", crash.headline[:300]).rstrip(".:")
    # An array should not be static. Anything else that is static should be hashable.
    is_static_array = re.search(r"hashable static[\s\S]*(Array|ndarray|Tracer)", crash.message)
    declared = set_up(crash, "the static arguments are chosen here") if is_static_array else []
    traced = traced_causes(crash) if "Tracer" in crash.headline else []
    typo = crash.unknown
    return blame(
        crash,
        f"{crash.classes[0]}: {said}".removesuffix(": "),
        wrong_objects(crash),
        first=[*declared, *traced, *removals(crash)],
        help=f"write `{typo.nearest}` for `{typo.name}`" if typo and typo.nearest else "",
    )
