"""What a name is bound to, where it is read."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from shapelint.source.numbers.program import Function as Function
from shapelint.source.numbers.program import Place, Program, callee_name

_COMPREHENSIONS = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp


class Binding(NamedTuple):
    """The expressions assigned to the name, nearest first, and the function that takes it."""

    values: list[Place]
    function: Function | None = None
    is_global: bool = False


def binding_of(program: Program, path: str, name: ast.Name, instead: str = "") -> Binding:
    """With `instead`, the binding that this other variable has in the place of `name`."""
    variable = instead or name.id
    for scope in program.enclosing(name):
        if isinstance(scope, _COMPREHENSIONS):
            loops = [loop.iter for loop in scope.generators if _binds(loop.target, variable)]
            if loops and name not in ast.walk(loops[0]):
                return Binding([Place(path, loops[0])])
        elif isinstance(scope, Function | ast.Module):
            values = _assigned(program, path, scope, variable)
            earlier = [v for v in values if v.path != path or ends_before(v.node, name)]
            if isinstance(scope, Function) and variable in _parameters(scope) and not earlier:
                around = [o for o in program.enclosing(name) if isinstance(o, ast.For | ast.While)]
                turns = [v for v in values if any(o in around for o in program.enclosing(v.node))]
                return Binding(turns, scope)
            if values:
                return Binding(earlier[::-1] or values, is_global=isinstance(scope, ast.Module))
    return Binding([])


def argument_for(function: Function, name: str, call: ast.Call | None) -> ast.expr | None:
    """What `call` passes for a parameter; without a call, its default."""
    positional = [a.arg for a in (*function.args.posonlyargs, *function.args.args)]
    if call is None:
        defaults = dict(zip(positional[::-1], function.args.defaults[::-1], strict=False))
        keywords = zip(function.args.kwonlyargs, function.args.kw_defaults, strict=True)
        return {**defaults, **{a.arg: default for a, default in keywords}}.get(name)
    if positional[:1] in (["self"], ["cls"]):
        del positional[0]
    if callee_name(call) in {"apply", "apply_fn", "init"} - {getattr(function, "name", "")}:
        # A framework takes its variables and its key first, and passes the rest on.
        positional[:0] = [""] * max(len(call.args) - len(positional), 1)
    return passed(call, positional, name)


def passed(call: ast.Call, positional: list[str], name: str) -> ast.expr | None:
    given = dict(zip(positional, call.args, strict=False))
    return given.get(name) or next((k.value for k in call.keywords if k.arg == name), None)


def ends_before(node: ast.expr | ast.stmt, name: ast.Name) -> bool:
    return (node.end_lineno or 0, node.end_col_offset or 0) <= (name.lineno, name.col_offset)


def _parameters(function: Function) -> set[str]:
    return {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}


def _binds(target: ast.AST, name: str) -> bool:
    stored = (n for n in ast.walk(target) if isinstance(getattr(n, "ctx", None), ast.Store))
    return any(isinstance(node, ast.Name) and node.id == name for node in stored)


def _assigned(
    program: Program, path: str, scope: ast.AST, name: str, imports: int = 3
) -> list[Place]:
    values = []
    for node in _statements(scope):
        if isinstance(node, ast.Assign):
            values += [
                Place(path, _part(t, node.value, name)) for t in node.targets if _binds(t, name)
            ]
        elif isinstance(node, ast.AnnAssign | ast.AugAssign) and _binds(node.target, name):
            values += [Place(path, node.value)] if node.value else []
        elif isinstance(node, ast.For) and _binds(node.target, name):
            values.append(Place(path, node.iter))
        elif isinstance(node, ast.ImportFrom) and imports:
            other = program.module(node.module or "")
            for alias in node.names:
                if other and name == (alias.asname or alias.name):
                    tree = program.trees[other]
                    values += _assigned(program, other, tree, alias.name, imports - 1)
    return values


def _part(target: ast.expr, value: ast.expr, name: str) -> ast.expr:
    if isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple):
        pairs = zip(target.elts, value.elts, strict=False)
        return next((part for element, part in pairs if _binds(element, name)), value)
    return value


def _statements(scope: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(scope):
        if not isinstance(child, Function | ast.ClassDef | ast.expr):
            yield child
            yield from _statements(child)
