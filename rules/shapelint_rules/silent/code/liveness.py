"""Whether a function ever reads what one of its statements assigned."""

import ast
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from shapelint_rules.silent.code.syntax import Syntax

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


class Use(Enum):
    READ = auto()  # on some path
    NEVER = auto()
    OVERWRITTEN = auto()
    LAST_TURN = auto()  # read only after the loop that assigns it


class Fate(NamedTuple):
    use: Use
    name: str = ""
    by: ast.stmt | None = None  # what overwrites it


def fate_of(syntax: Syntax, statement: ast.stmt) -> Fate:
    """Names that start with an underscore are dropped on purpose, and count as read."""
    names = [name for name in _assigned(statement) if not name.startswith(("_", "unused"))]
    function = next((n for n in syntax.enclosing(statement) if isinstance(n, _FUNCTIONS)), None)
    if not names or function is None or _escapes(function, names):
        return Fate(Use.READ)
    fates = [_follow(syntax, statement, name) for name in names]
    return next((fate for fate in fates if fate.use is Use.READ), fates[0])


def unread_names(syntax: Syntax, statement: ast.stmt) -> list[str]:
    """Of the names that `statement` assigns, those that its function never reads."""
    function = next((n for n in syntax.enclosing(statement) if isinstance(n, _FUNCTIONS)), None)
    names = (name for name in _assigned(statement) if not name.startswith(("_", "unused")))
    return [name for name in names if function and not _reads(function, name)]


def _assigned(statement: ast.stmt) -> list[str]:
    """The names that take the whole value; none if a part goes elsewhere."""
    match statement:
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
            parts = target.elts if isinstance(target, ast.Tuple | ast.List) else [target]
            names = [part.id for part in parts if isinstance(part, ast.Name)]
            return names if len(names) == len(parts) else []
    return []


def _escapes(function: ast.AST, names: list[str]) -> bool:
    for node in ast.walk(function):
        if isinstance(node, ast.Global | ast.Nonlocal) or _reads(node, "locals", deep=False):
            return True
        is_closure = node is not function and isinstance(node, _FUNCTIONS)
        if is_closure and any(_reads(node, name) for name in names):
            return True
    return False


def _follow(syntax: Syntax, statement: ast.stmt, name: str) -> Fate:
    looped = False
    for block, parent, index in _blocks(syntax, statement):
        for later in block[index + 1 :]:
            if _reads(later, name):
                return Fate(Use.LAST_TURN if looped else Use.READ, name)
            if name in _assigned(later):
                return Fate(Use.OVERWRITTEN, name, later)
        if isinstance(parent, ast.For | ast.While | ast.Try):
            if _reads(parent, name):
                return Fate(Use.READ)
            looped = looped or not isinstance(parent, ast.Try)
    return Fate(Use.NEVER, name)


def _blocks(syntax: Syntax, node: ast.AST) -> Iterator[tuple[Sequence[ast.stmt], ast.AST, int]]:
    """The blocks around `node` within its function, each with its owner and the place in it."""
    for parent in syntax.enclosing(node):
        for _, block in ast.iter_fields(parent):
            if isinstance(block, list) and isinstance(node, ast.stmt) and node in block:
                yield block, parent, block.index(node)
        if isinstance(parent, _FUNCTIONS):
            return
        node = parent


def _reads(tree: ast.AST, name: str, *, deep: bool = True) -> bool:
    for node in ast.walk(tree) if deep else [tree]:
        match node:
            case ast.Name(id=found, ctx=ast.Load() | ast.Del()) if found == name:
                return True
            case ast.AugAssign(target=ast.Name(id=found)) if found == name:
                return True
    return False
