"""Parameters made for one input are applied to another.

`init` sizes each layer from the input that it sees. If `apply` later gets other features, channels
in another place, or no batch axis, the stored parameter no longer fits. The finding says which
input and axis changed, and how each size arose.

## Faulty

```python
import jax
import jax.numpy as jnp
from flax import linen as nn

model = nn.Dense(4)
variables = model.init(jax.random.key(0), jnp.zeros((1, 17)))
batch = jnp.ones((32, 11))
print(model.apply(variables, batch).shape)
```

## Fixed

```python
import jax
import jax.numpy as jnp
from flax import linen as nn

model = nn.Dense(4)
variables = model.init(jax.random.key(0), jnp.zeros((1, 11)))
batch = jnp.ones((32, 11))
print(model.apply(variables, batch).shape)
```
"""

from itertools import chain

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Crash, Effect, Graph, Parameter, Story, history, show_shape
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.labels import at
from shapelint_rules.causes.objects import given_to
from shapelint_rules.causes.sides import Side, of_rank, unequal_axes
from shapelint_rules.params.applications import blame_arguments, built_apart, created_in, init_for
from shapelint_rules.params.renumbering import renumbered

RULE = Rule("init-apply-mismatch", Severity.ERROR, __doc__)


@RULE.on_crash(Tier.VARIABLES)
def other_shape(graph: Graph, crash: Crash) -> Finding | None:
    asked, application = crash.parameter, crash.application
    if asked is None or asked.value is None or application is None:
        return None
    stored, wanted = asked.value, asked.wanted
    if wanted is None or wanted == stored.shape:
        return None
    message = f"`{asked.name}` is `{show_shape(stored.shape)}`"
    message += f", but this call needs `{show_shape(wanted)}`"
    init = application if application.kind == "init" else init_for(graph, application)
    made = next((p for p in created_in(graph, init) if p.path == asked.path), None)
    pairs = enumerate(zip(wanted, stored.shape, strict=False))
    axes = tuple(axis for axis, (size, stored_size) in pairs if size != stored_size)
    now = _sizing_input(graph, asked, axes)
    if init is None or made is None or made.wanted != stored.shape:  # it has changed since
        side = Side(stored, axes[:1], wanted[axes[0]] if axes else None, like=wanted)
        side = side if stored.rank == len(wanted) else of_rank(stored, len(wanted), wanted)
        sides = [side, *([Side(now.axis.value, (now.axis.position,))] if now and not made else ())]
        help = "index the leading axis away, or map over it" * (stored.shape[1:] == wanted)
        applied_at = at(application.span, "these variables are applied")
        return blame(crash, message, sides, second=applied_at, help=help)
    if init is application:
        causes = at(made.span, f"the same parameter is made here, as `{stored.type}`")
        return blame(crash, message, first=causes, help="give each use a layer of its own")
    if shifted := renumbered(crash, message, init):
        return shifted
    inits = [call.name for call in crash.earlier_calls if call.kind == "init"]
    if application.name != init.name and application.name in inits:
        text = f"these parameters are those of `{init.name}`, not of `{application.name}`"
        return blame_arguments(crash, message, text, at_init="they are made here")
    if now and (before := _sizing_input(graph, made, axes)):
        applied, example = unequal_axes(now.axis, before.axis)
        return blame(
            crash,
            message,
            [applied, example._replace(init=init)],
            first=built_apart(application, init),
            last=at(asked.call.made_at, "the layer is built here"),
            here=f"gets `{now.axis.value.type}`, and got `{before.axis.value.type}` at init",
            notes=[f"{_account(before, 'was')} at init, and {_account(now, 'is')} now"],
            help="initialise with an input of the same layout and features as the data",
        )
    sides = given_to(crash, application)
    for axis in axes[:1]:  # the layer itself was built with another size
        sides += [Side(size=stored.shape[axis], number=wanted[axis], asked_at=asked.chosen_at)]
        sides += [Side(size=wanted[axis], number=stored.shape[axis], asked_at=made.chosen_at)]
    return blame(crash, message, sides, last=at(init.span, "the parameters are made here"))


def _account(story: Story, verb: str) -> str:
    origin = story.origin
    sign = {Effect.JOINED: " + ", Effect.MERGED: " * "}.get(origin.effect) if origin else None
    if origin is None or sign is None:
        return f"{story.axis.size} {verb} axis {story.axis.position} of `{story.axis.value.type}`"
    return f"{story.axis.size} {verb} {sign.join(str(part.size) for part in origin.parts[:6])}"


def _sizing_input(graph: Graph, parameter: Parameter, axes: tuple[int, ...]) -> Story | None:
    """The axis of the layer's input that gave the parameter the size of one of these axes.

    A parameter such as a table of positions is sized by what the module made of its input.
    """
    sizes = [size for axis, size in enumerate(parameter.wanted or ()) if axis in axes or not axes]
    call, inputs = parameter.call, set(parameter.call.inputs.values())
    own = (op for op in graph.operations[call.position :] if op.call is call and op.kind == "jax")
    made = (value for op in own for value in op.outputs if not inputs.isdisjoint(history(value)))
    for value in chain(call.inputs.values(), made if parameter.is_declared_by_user else ()):
        for axis in reversed(range(value.rank)):
            if value.shape[axis] in sizes:
                return Story(value, axis)
    return None
