"""What the arguments of a reshape say about its new axes."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from shapelint.plugin import Span
from shapelint.plugin.trace import Dimension, Graph, layouts_of
from shapelint_rules.silent.code.syntax import syntax_of


class Claim(NamedTuple):
    """A new axis is written as the size of `source`, or as `size` parts of it."""

    axis: int
    source: Dimension
    size: int


def arguments_of(graph: Graph, span: Span, rank: int) -> list[ast.expr | None] | None:
    """The expression for each new size, where there is one. A starred one stands for several.

    None in place of the list, if the call asks for another order of elements.
    """
    calls = [c for c in syntax_of(graph).calls(span) if getattr(c.func, "attr", "") == "reshape"]
    if any(keyword.arg == "order" for call in calls for keyword in call.keywords):
        return None
    if len(calls) != 1:
        return [
            ast.UnaryOp(ast.USub(), ast.Constant(1)) if "-1" in graph.text(span) else None
        ] * rank
    arguments = [*calls[0].args, *(keyword.value for keyword in calls[0].keywords)]
    is_one_shape = len(arguments) != rank and not any(isinstance(a, ast.Starred) for a in arguments)
    is_one_shape = is_one_shape or isinstance(arguments[-1], ast.Tuple | ast.List)
    items = _items(arguments[-1] if is_one_shape else ast.Tuple(arguments))
    written: list[ast.expr | None] = []
    for item in items:
        written += [item] * (rank - len(items) + 1 if isinstance(item, ast.Starred) else 1)
    is_clear = sum(isinstance(item, ast.Starred) for item in items) < 2 and len(written) == rank
    return written if is_clear else [None] * rank


def _items(shape: ast.expr) -> list[ast.expr]:
    match shape:
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return items
        case ast.BinOp(op=ast.Add(), left=left, right=right):
            return _items(left) + _items(right)
    return [ast.Starred(shape)]


def is_plain(argument: ast.expr | None) -> bool | None:
    """Whether a size is given as it is, rather than worked out in the call."""
    if isinstance(argument, ast.Starred):
        return True if ".shape" in ast.unparse(argument) else None
    is_worked_out = isinstance(argument, ast.BinOp | ast.UnaryOp | ast.Call)
    return None if argument is None else not is_worked_out


def reads_shape(graph: Graph, span: Span) -> bool:
    """Whether the call takes a size from an array's shape, itself or through a local name."""
    syntax = syntax_of(graph)
    for call in syntax.calls(span):
        scope = next((n for n in syntax.enclosing(call) if isinstance(n, ast.FunctionDef)), call)
        sizes = {
            name.id
            for node in ast.walk(scope)
            if isinstance(node, ast.Assign) and ".shape" in ast.unparse(node.value)
            for name in ast.walk(node.targets[0])
            if isinstance(name, ast.Name) and not isinstance(node.value, ast.Call)
        }
        for node in (node for argument in call.args for node in ast.walk(argument)):
            if getattr(node, "attr", "") == "shape" or getattr(node, "id", "") in sizes:
                return True
    return False


def claims_of(graph: Graph, span: Span, arguments: list[ast.expr | None]) -> Iterator[Claim]:
    """The sizes that come from the shape of an array. Only a dry trace can tell which array."""
    for axis, argument in enumerate(arguments):
        for factor in _factors(graph, argument) if argument else ():
            is_part = isinstance(factor, ast.BinOp) and isinstance(factor.op, ast.FloorDiv)
            whole = _resolved(graph, factor.left) if isinstance(factor, ast.BinOp) else factor
            source = _axis_named(graph, span.path, whole)
            if source is None:
                continue
            if whole is factor:
                yield Claim(axis, source, source.size)
            elif is_part and (site := graph.site_at(syntax_of(graph).span(span.path, factor))):
                sizes = {number for number in site.numbers if isinstance(number, int)}
                yield from (Claim(axis, source, size) for size in sizes if len(sizes) == 1)


def _factors(graph: Graph, size: ast.expr) -> Iterator[ast.expr]:
    size = _resolved(graph, size)
    if isinstance(size, ast.BinOp) and isinstance(size.op, ast.Mult):
        yield from _factors(graph, size.left)
        yield from _factors(graph, size.right)
    else:
        yield size


def _resolved(graph: Graph, size: ast.expr) -> ast.expr:
    """What a local name stands for, if it is assigned once, on an earlier line."""
    if not isinstance(size, ast.Name):
        return size
    syntax = syntax_of(graph)
    scope = next((n for n in syntax.enclosing(size) if isinstance(n, ast.FunctionDef)), None)
    used = (n for n in ast.walk(scope) if isinstance(n, ast.Name)) if scope else ()
    stores = [n for n in used if n.id == size.id and isinstance(n.ctx, ast.Store)]
    if len(stores) != 1 or stores[0].lineno >= size.lineno:
        return size
    match list(syntax.enclosing(stores[0]))[:2]:
        case [ast.Assign(value=value), _]:
            return _resolved(graph, value)
        case [ast.Tuple(names), ast.Assign(value=value)] if stores[0] in names:
            at = names.index(stores[0])
            if any(isinstance(name, ast.Starred) for name in names[:at]):
                at -= len(names)
            match value:
                case ast.Tuple(items) if len(items) == len(names):
                    return _resolved(graph, items[at])
                case ast.Attribute(attr="shape"):
                    return ast.Subscript(value, ast.Constant(at))
                case ast.Subscript(ast.Attribute(attr="shape") as shape, ast.Slice(None, _, None)):
                    return ast.Subscript(shape, ast.Constant(at)) if at >= 0 else size
    return size


def _axis_named(graph: Graph, path: str, size: ast.expr) -> Dimension | None:
    """For `x.shape[1]`, that axis of `x`."""
    match size:
        case ast.Subscript(ast.Attribute(array, "shape"), ast.Constant(int(axis))):
            pass
        case ast.Subscript(
            ast.Attribute(array, "shape"), ast.UnaryOp(ast.USub(), ast.Constant(int(axis)))
        ):
            axis = -axis
        case _:
            return None
    site = graph.site_at(syntax_of(graph).span(path, array))
    if (
        site is None
        or len(site.values) != 1
        or not -site.values[0].rank <= axis < site.values[0].rank
    ):
        return None
    return layouts_of(graph)[site.values[0]][axis]
