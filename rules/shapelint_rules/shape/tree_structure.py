"""Pytrees that must have one structure do not.

Gradients of the wrong argument, an optimizer state made for other parameters, or a carry that
gains a field all end here, usually inside a library. The finding says which keys differ and where
each tree came from.

## Faulty

```python
import jax
import jax.numpy as jnp


def loss(data, params):
    return jnp.sum(data["x"] * params["w"])


data, params = {"x": jnp.ones(3)}, {"w": jnp.ones(3)}
grads = jax.grad(loss)(data, params)
print(jax.tree_util.tree_map(jnp.subtract, params, grads))
```

## Fixed

```python
import jax
import jax.numpy as jnp


def loss(data, params):
    return jnp.sum(data["x"] * params["w"])


data, params = {"x": jnp.ones(3)}, {"w": jnp.ones(3)}
grads = jax.grad(loss, argnums=1)(data, params)
print(jax.tree_util.tree_map(jnp.subtract, params, grads))
```
"""

import re

from shapelint.plugin import Finding, Rule, Severity, Tier
from shapelint.plugin.trace import Crash, Graph
from shapelint_rules.causes.blame import blame
from shapelint_rules.causes.labels import made_at
from shapelint_rules.causes.objects import any_operand, wrong_objects
from shapelint_rules.causes.operands import traced_by

RULE = Rule("tree-structure", Severity.ERROR, __doc__)

_SIGNS = re.compile(
    r"structure|[Kk]ey mismatch|arity mismatch|type mismatch|Expected (dict|list|tuple|None|named)"
    r"|[Mm]ismatch custom|pytree prefix|tree prefix|must be a pair"
)
_LACKING = re.compile(r"'(dict|list|tuple|\w*State|\w*Dict)' object has no attribute '(\w+)'")
_KIND = "(tuple|list|dict)"
_CONTAINER = re.compile(
    rf"requires ndarray or scalar arguments, got <class '{_KIND}'>"
    rf"|^'{_KIND}' object has no attribute '(?:shape|ndim|dtype|reshape|mean|sum|astype|argmax|T)'"
    rf"|^unsupported operand type.*: (?=.*(?:Array|Tracer)).*'{_KIND}'"
    rf"|^params argument does not appear valid.*? but is of type <class '{_KIND}'>"
)


@RULE.on_crash(Tier.OPERATION)
def unequal_trees(graph: Graph, crash: Crash) -> Finding | None:
    if not crash.in_jax or not _SIGNS.search(crash.message):
        return None
    message, help = "pytrees differ in structure", ""
    if kinds := _two_kinds(crash):
        message += ": one is a `{}`, the other a `{}`".format(*kinds)
        help = "use the same kind of container in both"
    elif len(only := _lone_leaves(crash)) > 1:
        message += ": one has `{}`, the other `{}`".format(*only)
    else:
        message += f": only one has `{only[0]}`" if only else f": {crash.headline[:160]}"
    results = [value for body in traced_by(crash)[:2] for value in body.results[-1:]]
    returned = [label for value in results for label in made_at(value)[:1]]
    return blame(crash, message, any_operand(crash), second=returned, help=help)


@RULE.on_crash(Tier.OPERATION)
def container_for_array(graph: Graph, crash: Crash) -> Finding | None:
    """Most often the `(output, state)` of an `apply`, or the `(params, state)` of an `init`."""
    kind = _CONTAINER.search(crash.message)
    if kind is None or not crash.raised("TypeError", "AttributeError"):
        return None
    sides = wrong_objects(crash)
    behind = {o.span for side in sides if side.expression for o in side.expression.slice(side.held)}
    is_from_model = any(c.span in behind for c in graph.calls if c.kind in ("init", "apply"))
    if not is_from_model and not crash.in_jax:
        return None  # a mistake in plain Python
    needed = "the parameters" if crash.message.startswith("params argument") else "an array"
    help = "unpack it: with state or `mutable`, init and apply return a pair" * is_from_model
    message = f"this gets a `{''.join(kind.groups(''))}` where it needs {needed}"
    return blame(crash, message, sides, help=help)


@RULE.on_crash(Tier.OPERATION)
def container_for_optimizer(graph: Graph, crash: Crash) -> Finding | None:
    """Optax was given parameters for its state, or the state of another optimizer."""
    lacking = _LACKING.match(crash.message)
    if not lacking or not crash.stack or crash.stack.package != "optax":
        return None
    message = f"the optimizer gets a `{lacking[1]}` where it needs a tree with `.{lacking[2]}`"
    return blame(crash, message, any_operand(crash))


def _two_kinds(crash: Crash) -> list[str]:
    """The containers, where two trees differ in that and not in their keys."""
    kinds = re.findall(r"subtree of (?:different )?type\s+<class '(?:\S+\.)?(\w+)'>", crash.message)
    expected = re.match(r"Expected (dict|list|tuple), got (\w+Dict|State)\(", crash.message)
    return list(expected.groups()) if expected else kinds if len(kinds) == 2 else []


def _lone_leaves(crash: Crash) -> list[str]:
    """Of the first two trees of a `tree_map` that differ, a leaf of each that the other lacks."""
    called = crash.frame("tree_map")
    one, rest = (list(called.argument(name) if called else ()) for name in ("tree", "rest"))
    for index in dict.fromkeys(path[0] for path in rest):
        other = [path[1:] for path in rest if path[0] == index]
        lone = (next((p for p in a if p not in b), ()) for a, b in ((one, other), (other, one)))
        if names := ["/".join(path) for path in lone if path]:
            return names
    return []
