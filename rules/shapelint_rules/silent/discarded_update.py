"""An update to an array, the weights or other state of training is thrown away.

JAX arrays never change. `x.at[...].set`, `optax.apply_updates` and `state.apply_gradients` return
new ones, which must be assigned, returned and given to the next step. The rule follows parameters,
optimizer state, running statistics, moving averages and target networks from step to step, and
reports one whose new value is computed while the old one goes on. An NNX optimizer does update its
model in place, but under `jax.jit` that model is a copy: use `nnx.jit`, or return the model.

Weights that are adapted and then used, accumulated gradients, warm-up calls, timings and
evaluations that borrow the training step are left alone.

## Faulty

```python
import jax.numpy as jnp


def with_wall(field):
    field.at[0].set(1.0)
    return field


print(with_wall(jnp.zeros(4)))
```

## Fixed

```python
import jax.numpy as jnp


def with_wall(field):
    field = field.at[0].set(1.0)
    return field


print(with_wall(jnp.zeros(4)))
```
"""

import ast
from collections.abc import Iterator
from itertools import chain

from shapelint.plugin import Finding, Label, Rule, Severity
from shapelint.plugin.trace import Graph
from shapelint_rules.silent.code.places import inner_functions, one_per_line, written_by_user
from shapelint_rules.silent.code.syntax import syntax_of
from shapelint_rules.silent.weights.lost_state import lost_state
from shapelint_rules.silent.weights.step_telling import words_in

RULE = Rule("discarded-update", Severity.WARNING, __doc__, any_shapes=True)

_STATE = {"params", "stats", "ema", "opt"}


@RULE.on_trace
def check(graph: Graph) -> Iterator[Finding]:
    return one_per_line(chain(_of_arrays(graph), lost_state(graph), _of_fields(graph)))


def _of_arrays(graph: Graph) -> Iterator[Finding]:
    syntax = syntax_of(graph)
    dead = (op for op in graph.operations if not any(value.users for value in op.outputs))
    for op in dead:
        if op.span is None or "_scatter_update" not in inner_functions(op):
            continue
        match statement := syntax.statement(op.span):
            case ast.Expr(
                ast.Call(ast.Attribute(ast.Subscript(ast.Attribute(array, "at")), method))
            ) if written_by_user(op) and _is_read_again(graph, statement, array):
                name = ast.unparse(array)
                yield Finding(
                    f"the result of `.at[...].{method}` is thrown away, so `{name}` is unchanged",
                    Label(syntax.span(op.span.path, statement), "returns a new array"),
                    help=f"assign it: `{name} = {name}.at[...].{method}(...)`",
                )


def _is_read_again(graph: Graph, statement: ast.stmt, array: ast.expr) -> bool:
    """Otherwise it is a timing, a test, or the last line of a notebook's cell."""
    around = list(syntax_of(graph).enclosing(statement))
    scope = next((node for node in around if isinstance(node, ast.FunctionDef)), around[-1])
    if not isinstance(array, ast.Name):
        return isinstance(scope, ast.FunctionDef)
    later = (node for node in ast.walk(scope) if isinstance(node, ast.Name) and node.id == array.id)
    return any(node.lineno > (statement.end_lineno or 0) for node in later)


def _of_fields(graph: Graph) -> Iterator[Finding]:
    """A copy of the state with other weights in it computes nothing, so no jaxpr shows it."""
    syntax = syntax_of(graph)
    for file, node in syntax.nodes() if graph.losses else ():
        match node:
            case ast.Expr(ast.Call(ast.Attribute(state, "replace" | "_replace"), [], fields)):
                name = ast.unparse(state)
                if not _STATE.isdisjoint(words_in(fields)) and _is_meant_to_change(graph, node):
                    yield Finding(
                        f"the result of `replace` is thrown away, so `{name}` is unchanged",
                        Label(syntax.span(file, node), "returns a new state"),
                        help=f"assign it: `{name} = {name}.replace(...)`",
                        flow=(Label(syntax.span(file, node), "makes a copy, and drops it"),),
                    )


def _is_meant_to_change(graph: Graph, statement: ast.stmt) -> bool:
    """At the top level it may be the last line of a notebook's cell, and in a `with` a test."""
    parent = next(syntax_of(graph).enclosing(statement))
    return not isinstance(parent, ast.Module | ast.With | ast.Try)
