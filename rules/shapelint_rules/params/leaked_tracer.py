"""A value escapes from a JAX transform, most often a parameter made inside it.

A layer first called inside a raw `jax.lax.scan`, `jax.jit` or `jax.vmap` stores tracers as its
parameters. `init` succeeds, and the next use of the parameters fails. The finding names the
transform.

## Faulty

```python
import haiku as hk
import jax
import jax.numpy as jnp

loops = {"chosen": jax.lax.scan}


@hk.transform
def model(xs):
    layer = hk.Linear(3)
    return loops["chosen"](lambda h, x: (layer(h + x), None), xs[0], xs)[0]


params = model.init(jax.random.key(0), jnp.ones((5, 3)))
print(model.apply(params, None, jnp.ones((5, 3))))
```

## Fixed

```python
import haiku as hk
import jax
import jax.numpy as jnp

loops = {"chosen": hk.scan}


@hk.transform
def model(xs):
    layer = hk.Linear(3)
    return loops["chosen"](lambda h, x: (layer(h + x), None), xs[0], xs)[0]


params = model.init(jax.random.key(0), jnp.ones((5, 3)))
print(model.apply(params, None, jnp.ones((5, 3))))
```
"""

from shapelint.plugin import Finding, Label, Rule, Severity, Span, Tier
from shapelint.plugin.trace import Crash, Graph, Parameter
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.labels import at, made_at
from shapelint_rules.causes.tracers import leak_causes

RULE = Rule("leaked-tracer", Severity.ERROR, __doc__, any_shapes=True)


@RULE.on_crash(Tier.VARIABLES)
def escaped(graph: Graph, crash: Crash) -> Finding | None:
    if not crash.raised("UnexpectedTracerError", "JaxTransformError", "JaxUsageError"):
        return None
    for parameter in graph.parameters:
        if parameter.created and (transform := _raw_transform(parameter)):
            message = f"`{parameter.name}` was made inside a JAX transform, and has leaked from it"
            causes = [Label(transform, "this transform"), *at(parameter.span, "it is made here")]
            help = "use the framework's own transform, such as `nn.scan` or `hk.scan`"
            return blame(crash, message, first=causes, help=help)
    causes = leak_causes(crash) or [c for value in crash.operands[:3] for c in made_at(value)[:1]]
    message = "a value from inside a JAX transform is used after the transform has ended"
    return blame(crash, message, first=causes, help="return the value instead of storing it")


def _raw_transform(parameter: Parameter) -> Span | None:
    """Where, within `init`, the user's code called JAX and JAX called back."""
    application = parameter.call.application
    if parameter.stack is None or application is None or application.stack is None:
        return None
    frames = list(parameter.stack.outward())
    # Flax's methods borrow a wrapper from JAX, so it takes a second frame of JAX's to tell.
    for inner, callee, caller in zip(frames, frames[1:], frames[2:], strict=False):
        if caller.owner == "user" and caller.span in application.stack.user_spans:
            break
        if (inner.owner, callee.owner, caller.owner) == ("jax", "jax", "user"):
            return caller.span
    return None
