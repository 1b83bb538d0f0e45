"""`apply` asks for a parameter that `init` never made.

`init` makes only the parameters of the code that it runs. A branch that it skipped, a method that
it did not call, or layers whose automatic numbers shifted have none. The finding shows how the two
calls differ.

## Faulty

```python
import jax
import jax.numpy as jnp
from flax import linen as nn


class Net(nn.Module):
    @nn.compact
    def __call__(self, x, train):
        x = nn.Dense(8, name="body")(x)
        if train:
            x = nn.Dense(2, name="side")(x)
        return x


variables = Net().init(jax.random.key(0), jnp.ones(4), train=False)
print(Net().apply(variables, jnp.ones(4), train=True))
```

## Fixed

```python
import jax
import jax.numpy as jnp
from flax import linen as nn


class Net(nn.Module):
    @nn.compact
    def __call__(self, x, train):
        x = nn.Dense(8, name="body")(x)
        if train:
            x = nn.Dense(2, name="side")(x)
        return x


variables = Net().init(jax.random.key(0), jnp.ones(4), train=True)
print(Net().apply(variables, jnp.ones(4), train=True))
```
"""

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Call, Crash, Graph, names_of
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.labels import at
from shapelint_rules.params.applications import blame_arguments, built_apart, created_in, init_for
from shapelint_rules.params.renumbering import renumbered

RULE = Rule("missing-parameter", Severity.ERROR, __doc__)


@RULE.on_crash(Tier.VARIABLES)
def never_made(graph: Graph, crash: Crash) -> Finding | None:
    asked, application = crash.parameter, crash.application
    if asked is None or asked.value is not None or application is None:
        return None
    if crash.raised("InvalidRngError") or (
        application.kind == "init" and "No value for" not in crash.message
    ):
        return None  # its initializer failed
    if application.kind == "init":
        message = f"init reads `{asked.name}` before anything makes it"
        help = "initialise in training mode, in which the state is created"
        return _blame_init(crash, message, application, application, help)
    message = f"there is no {'parameter' if asked.collection == 'params' else 'variable'}"
    message += f" `{asked.name}`"
    flat = {sign.join(asked.path) for sign in "/."} & {path[-1] for path in application.variables}
    if flat and len(asked.path) > 1 and application.framework == "linen":
        message = f"`{min(flat)}` is one flat key, where the model needs nested dicts"
        help = "nest it with `flax.traverse_util.unflatten_dict`"
        return blame_arguments(crash, message, "the flat tree is applied here", help)
    init = init_for(graph, application)
    if init is None or any(made.path == asked.path for made in created_in(graph, init)):
        help = "pass everything that init returned"
        return blame_arguments(crash, message, "these variables lack it", help, "init made it")
    if init.name != application.name and application.framework == "linen":
        help = "apply each model with its own variables; a submodule's lie under its name"
        theirs = f"the variables are those of `{init.name}`"
        return blame_arguments(crash, message, "these variables lack it", help, theirs)
    if shifted := renumbered(crash, message, init):
        return shifted
    help = "make init run every layer that apply will"
    return _blame_init(crash, f"{message}: init never ran this", init, application, help)


def _blame_init(crash: Crash, message: str, init: Call, application: Call, help: str) -> Finding:
    """The way from `application` to the crash is one that `init` should have taken."""
    outside = application.stack.user_spans if application.stack else []
    inside = (span for span in (crash.here, *crash.callers) if span not in outside)
    tests = filter(None, map(names_of(crash.graph).condition_around, inside))
    causes = [
        *at(init.span, f"init ran {_difference(init, application)}"),
        *at(next(tests, None), "it runs only under this test"),
        *built_apart(application, init),
        *at(application.span, f"apply runs {_difference(application, init)}"),
    ]
    return blame(crash, message, first=causes, help=help)


def _difference(call: Call, other: Call) -> str:
    """How `call` differs from `other`: "with `train=False`"."""
    if (other.name, other.method) != (call.name, call.method):
        return f"`{call.name if other.name != call.name else call.method}`"
    theirs = {} if other is call else other.settings
    own = [f"`{k}={v!r}`" for k, v in call.settings.items() if k not in theirs or theirs[k] != v]
    lacking = [f"`{name}`" for name in theirs if name not in call.settings]
    if own or lacking:
        return f"with {', '.join(own[:3])}" if own else f"without {', '.join(lacking[:3])}"
    return "here"
