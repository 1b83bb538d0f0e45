"""Rewrites the user's statements so that one that meets a lack can be passed over.

x = f(a[i])      try: x = CALLEE(f)(INDEXED(a)[i])
                 except BaseException:
                     if not SKIP(7): raise
                     x = RESULT("x")
"""

from __future__ import annotations

import ast
import copy
from typing import Any, NamedTuple

from ..endings.rewrite import CHECK
from ..endings.source_index import last_name, walk_scope
from ..recording.host import ENTER, SEEN

SKIP, RESULT, UNBOUND = "__shapelint_skip__", "__shapelint_result__", "__shapelint_unbound__"
CALLEE, INDEXED, ENTERED = "__shapelint_callee__", "__shapelint_indexed__", "__shapelint_entered__"
IMPORTED, ITEMS = "__shapelint_imported__", "__shapelint_items__"
LOOPED, FALLEN = "__shapelint_looped__", "__shapelint_fallen__"

_MAX_BLOCKS = 12  # Python compiles at most 20 nested ones
_BLOCKS = (ast.For, ast.While, ast.With, ast.Try, ast.ExceptHandler)
_SIMPLE = (ast.Assign, ast.AnnAssign, ast.AugAssign, ast.Expr, ast.Return, ast.Raise, ast.ClassDef)
_MAY_FAIL = (ast.Call, ast.Subscript, ast.Attribute, ast.BinOp, ast.Raise, ast.Assert)
_UNTOUCHED_FIELDS = ("annotation", "returns", "pattern", "type_params")


class Statement(NamedTuple):
    path: str
    line: int
    last_line: int  # of a compound statement's header; a failure further down is not its own
    is_check: bool  # an `assert`, a `raise` or an exit
    imports: str  # the dotted name, if it is an import


class Rewriter:
    def __init__(self, statements: list[Statement], path: str) -> None:
        self._statements = statements
        self._path = path

    def rewrite(self, tree: ast.Module) -> ast.Module:
        tree.body = self._block(tree.body, 0, False)
        return tree

    def _block(self, body: list[Any], blocks: int, in_generator: bool) -> list[Any]:
        split = [part for node in body for part in _one_import_each(node)]
        return [self._statement(node, blocks, in_generator) for node in split]

    def _statement(self, node: Any, blocks: int, in_generator: bool) -> Any:
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            return self._function(node)
        recovery = self._recovery(node, in_generator) if blocks < _MAX_BLOCKS else None
        last_line = _last_line(node)
        if _is_check(node):
            self._expressions(node)
        else:
            inner = blocks + (recovery is not None) + isinstance(node, _BLOCKS)
            self._children(node, inner, in_generator and not isinstance(node, ast.ClassDef))
        if isinstance(node, ast.For):
            node.iter = _around(LOOPED, node.iter)
        if recovery is None:
            return node
        imports = node.names[0].name if isinstance(node, (ast.Import, ast.ImportFrom)) else ""
        imports = f"{node.module}.{imports}" if isinstance(node, ast.ImportFrom) else imports
        statement = Statement(self._path, node.lineno, last_line, _is_check(node), imports)
        self._statements.append(statement)
        skips = _call(SKIP, len(self._statements) - 1)
        body = [ast.If(ast.UnaryOp(ast.Not(), skips), [ast.Raise(None, None)], []), *recovery]
        handler = ast.ExceptHandler(None, None, body)
        return ast.copy_location(ast.Try([node], [handler], [], []), node)

    def _children(self, node: Any, blocks: int, in_generator: bool) -> None:
        for field, child in ast.iter_fields(node):
            items = child if isinstance(child, list) else [child]
            if items and isinstance(items[0], ast.stmt):
                setattr(node, field, self._block(child, blocks, in_generator))
            elif field in ("handlers", "cases"):
                for each in items:
                    self._children(each, blocks + 2, in_generator)
            elif field not in _UNTOUCHED_FIELDS:
                for each in items:
                    if isinstance(each, ast.AST):
                        self._expressions(each)

    def _function(self, node: Any) -> Any:
        if node.decorator_list and not any(last_name(each) == SEEN for each in ast.walk(node)):
            return node  # left alone for a compiler such as Numba
        yields = any(isinstance(each, (ast.Yield, ast.YieldFrom)) for each in walk_scope(node.body))
        in_generator = yields and isinstance(node, ast.FunctionDef) and not node.decorator_list
        entry = next((each for each in node.body[:2] if _hook_of(each) == ENTER), None)
        own = list(walk_scope(node.body))
        returns = any(isinstance(each, ast.Return) and each.value for each in own)
        node.body = self._block(node.body, 0, in_generator)
        if returns and not yields and any(isinstance(each, ast.Raise) for each in own):
            fallen = ast.Return(ast.Call(ast.Name(FALLEN, ast.Load()), [], []))
            node.body.append(ast.copy_location(fallen, node.body[-1]))
        if entry is not None:
            entered = ast.Call(ast.Name(ENTERED, ast.Load()), entry.value.args, [])
            place = node.body.index(entry)
            node.body.insert(place, ast.copy_location(ast.Expr(entered), entry))
        return node

    def _expressions(self, tree: Any) -> None:
        for node in list(ast.walk(tree)):
            if isinstance(node, ast.Call) and not last_name(node.func).startswith("__shapelint"):
                # Python gives a call at the end of a chain the position of its method's name.
                if not isinstance(node.func, ast.Attribute) or node.func.end_lineno == node.lineno:
                    node.func = _around(CALLEE, node.func)
            elif isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load):
                is_constant = not any(isinstance(each, ast.Name) for each in ast.walk(node.slice))
                if not is_constant:
                    node.value = _around(INDEXED, node.value)

    def _recovery(self, node: Any, in_generator: bool) -> list[Any] | None:
        """What runs in place of `node`. None if it is never passed over."""
        if isinstance(node, ast.Import):
            name, alias = node.names[0].name, node.names[0].asname
            top = name.partition(".")[0]
            return [_assign(alias or top, _call(IMPORTED, name if alias else top))]
        if isinstance(node, ast.ImportFrom):
            name, alias = node.names[0].name, node.names[0].asname
            if node.level or node.module == "__future__":
                return None
            imported = _call(IMPORTED, f"{node.module}.{name}")
            return [ast.Expr(imported) if name == "*" else _assign(alias or name, imported)]
        if _hook_of(node).startswith("__shapelint") and _hook_of(node) != SEEN:
            return None
        if isinstance(node, _SIMPLE) or _is_check(node):
            may_fail = any(isinstance(each, _MAY_FAIL) for each in ast.walk(node))
            return _in_place_of_simple(node, in_generator) if may_fail else None
        is_ours = isinstance(node, ast.With) and _hook_of(node).startswith("__shapelint")
        if isinstance(node, (ast.If, ast.For, ast.While, ast.With)) and not is_ours:
            return _in_place_of_compound(node, in_generator)
        return None


def _in_place_of_simple(node: Any, in_generator: bool) -> list[Any]:
    if isinstance(node, ast.ClassDef):
        return [_assign(node.name, _call(RESULT, node.name))]
    if isinstance(node, ast.Return):
        return [ast.Return(None if in_generator else _call(RESULT, ""))]
    if isinstance(node, ast.Expr) and isinstance(node.value, (ast.Yield, ast.YieldFrom)):
        return [ast.Expr(ast.YieldFrom(_call(ITEMS, False)))] if in_generator else []
    targets = node.targets if isinstance(node, ast.Assign) else [getattr(node, "target", None)]
    if isinstance(node, ast.AugAssign):
        return []
    kept = [each for each in targets if each is not None and _can_store(each)]
    return [_storing_result(each) for each in kept]


def _storing_result(target: Any) -> Any:
    """The owner of an attribute or an item may itself be what was absent."""
    store = ast.Assign([_bare(target)], _call(RESULT, last_name(target)))
    if isinstance(target, ast.Name):
        return store
    ignore = ast.ExceptHandler(ast.Name("Exception", ast.Load()), None, [ast.Pass()])
    return ast.Try([store], [ignore], [], [])


def _in_place_of_compound(node: Any, in_generator: bool) -> list[Any]:
    inside = list(walk_scope([node]))
    if in_generator and any(
        isinstance(each, (ast.Yield, ast.YieldFrom, ast.While)) for each in inside
    ):
        return [ast.Expr(ast.YieldFrom(_call(ITEMS, True))), ast.Return(None)]
    last = node.body[-1]
    if (
        isinstance(last, ast.Return)
        and last.value
        and isinstance(node, ast.With)
        and not in_generator
    ):
        return [ast.Return(_call(RESULT, ""))]
    stored = [each for each in inside if isinstance(getattr(each, "ctx", None), ast.Store)]
    names = dict.fromkeys(each.id for each in stored if isinstance(each, ast.Name))
    recovery: list[Any] = [
        ast.If(_call(UNBOUND, name), [_assign(name, _call(RESULT, name))], []) for name in names
    ]
    for each in stored if isinstance(node, ast.With) else ():
        if isinstance(each, ast.Attribute) and last_name(_bare(each).value) == "self":
            recovery.append(ast.Assign([_bare(each)], _call(RESULT, each.attr)))
    return recovery[:32]


def _can_store(target: Any) -> bool:
    """Whether assigning to `target` evaluates nothing that may have been the failure."""
    if isinstance(target, (ast.Tuple, ast.List)):
        return all(map(_can_store, target.elts))
    if isinstance(target, ast.Subscript):
        key = getattr(target.slice, "value", target.slice)  # Python 3.8 has `Index`
        return isinstance(getattr(key, "value", key), str) and _is_plain(target.value)
    return isinstance(target, (ast.Name, ast.Starred)) or _is_plain(target.value)


def _is_plain(node: Any) -> bool:
    node = _unwatched(node)
    return isinstance(node, ast.Name) or (isinstance(node, ast.Attribute) and _is_plain(node.value))


def _unwatched(node: Any) -> Any:
    while (
        isinstance(node, ast.Call) and last_name(node.func).startswith("__shapelint") and node.args
    ):
        node = node.args[-1]
    return node


def _bare(target: Any) -> Any:
    target = copy.copy(target)
    if isinstance(target, ast.Attribute):
        target.value = _unwatched(target.value)
    return target


def _one_import_each(node: Any) -> list[Any]:
    """A present package must not be replaced along with an absent one."""
    is_future = getattr(node, "module", None) == "__future__"
    if not isinstance(node, (ast.Import, ast.ImportFrom)) or is_future:
        return [node]
    parts = [copy.copy(node) for _ in node.names]
    for part, name in zip(parts, node.names):
        part.names = [name]
    return parts


def _is_check(node: Any) -> bool:
    return isinstance(node, ast.With) and last_name(node.items[0].context_expr) == CHECK


def _hook_of(node: Any) -> str:
    """The name that an expression statement or a `with` calls."""
    call = (
        node.items[0].context_expr if isinstance(node, ast.With) else getattr(node, "value", None)
    )
    is_call = isinstance(node, (ast.Expr, ast.With)) and isinstance(call, ast.Call)
    name = last_name(call.func) if is_call else ""  # type: ignore[union-attr]
    return "" if name == SEEN and isinstance(node, ast.With) else name


def _last_line(node: Any) -> int:
    if isinstance(node, (ast.If, ast.For, ast.While)):
        return int(max(node.lineno, node.body[0].lineno - 1))
    return int(getattr(node, "end_lineno", None) or node.lineno)


def _call(hook: str, argument: Any) -> Any:
    return ast.Call(ast.Name(hook, ast.Load()), [ast.Constant(argument)], [])


def _assign(name: str, value: Any) -> Any:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def _around(hook: str, node: Any) -> Any:
    return ast.copy_location(ast.Call(ast.Name(hook, ast.Load()), [node], []), node)
