"""JAX or the framework raises one of its own errors.

This covers errors of lifecycle and tracing that have no rule of their own, such as a Python `if`
on a traced value. They do not depend on data, so the real run will meet them too.

## Faulty

```python
import jax
import jax.numpy as jnp


@jax.jit
def clip(x):
    return x if x > 0 else 0.0


print(clip(jnp.float32(1)))
```

## Fixed

```python
import jax
import jax.numpy as jnp


@jax.jit
def clip(x):
    return jnp.where(x > 0, x, 0.0)


print(clip(jnp.float32(1)))
```
"""

import re

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Crash, Graph
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.labels import at
from shapelint_rules.causes.objects import wrong_objects
from shapelint_rules.causes.tracers import traced_causes
from shapelint_rules.params.applications import transforms_around

RULE = Rule("framework-error", Severity.ERROR, __doc__)

_OWN_CLASSES = ("FlaxError", "JAXTypeError", "JAXIndexError", "_JAXErrorMixin")
# These depend on the disk, not on the code.
_ABOUT_FILES = re.compile(r"Checkpoint|AlreadyExists|MPA")
_NO_ARRAY = re.compile(r"as an abstract array|is not a valid JAX type|requires ndarray or scalar")
_LIFECYCLE_FILES = re.compile(
    r"(flax.(linen|core|nnx)|haiku._src|equinox.(_module|nn)).(?!.*serializ)|ninjax\.py"
)


@RULE.on_crash(Tier.LAST)
def own_error(graph: Graph, crash: Crash) -> Finding | None:
    if _ABOUT_FILES.search(crash.classes[0]) or crash.stack is None:
        return None
    by_framework = crash.stack.owner == "library" and _LIFECYCLE_FILES.search(crash.stack.path)
    refused = by_framework and crash.raised("ValueError", "AttributeError", "RuntimeError")
    no_array = crash.in_jax and crash.raised("TypeError") and _NO_ARRAY.search(crash.message)
    if not (refused or no_array or crash.raised(*_OWN_CLASSES)):
        return None
    sentence = re.split(r"\.\s|\(https?:", crash.headline)[0].strip(" .")[:200]
    sentence = re.sub(r"<function (?:\S+\.)?(\S+) at 0x\w+>", r"`\1`", sentence)
    around = transforms_around(crash, "its arguments are traced from here on")
    traced = [*traced_causes(crash), *around[:1]] if crash.raised("_JAXErrorMixin") else []
    applied = at(crash.application.span if crash.application else None, "in this call")
    message = f"{crash.classes[0]}: {sentence}"
    return blame(crash, message, wrong_objects(crash), first=[*traced, *applied])
