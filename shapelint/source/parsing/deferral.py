"""Keeps functions from libcst until they are needed. Most never are, and libcst is slow."""

import ast
import re
from collections.abc import Iterator
from itertools import accumulate

from shapelint.source import syntax as s

_SHORTEST = 150  # characters; below this, a parse of its own costs more than it may save
_REBINDS = re.compile(r"\n\s*+(?:global|nonlocal) ")  # which the whole file must know of
_HEADER = re.compile(r"(?:async\s++)?def\s++")


def without_functions(code: str, module: ast.Module) -> tuple[str, dict[int, s.Function]]:
    """The code of `module` with its longer functions emptied, and those by their names' offsets."""
    lines = code.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]

    def offset(line: int | None, column: int | None) -> int:
        assert line is not None and column is not None
        return starts[line - 1] + len(lines[line - 1].encode()[:column].decode())

    kept, deferred, done = [], {}, 0
    for node in _functions(module.body):
        start, end = (
            offset(node.lineno, node.col_offset),
            offset(node.end_lineno, node.end_col_offset),
        )
        source = code[start:end]
        header = _HEADER.match(source)
        if len(source) < _SHORTEST or _REBINDS.search(source) or not header:
            continue
        if not source.startswith(node.name, header.end()):  # Python has normalised its accents
            continue
        first = node.body[len(node.body) > 1 and ast.get_docstring(node, clean=False) is not None]
        at = start + header.end()
        body = offset(first.lineno, first.col_offset)
        signature = list(_signature(node.args))
        deferred[at] = s.Function(
            at, at + len(node.name), node.name, [], signature, body, end, None, source
        )
        kept += [code[done:start], f"def {node.name}():0"]
        done = end
    return "".join([*kept, code[done:]]), deferred


def _functions(body: list[ast.stmt]) -> Iterator[ast.FunctionDef | ast.AsyncFunctionDef]:
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            yield node
        elif isinstance(node, ast.ClassDef):
            yield from _functions(node.body)


def _signature(arguments: ast.arguments) -> Iterator[str]:
    yield from (each.arg for each in (*arguments.posonlyargs, *arguments.args))
    yield from "*" * bool(arguments.vararg)
    yield from (each.arg for each in arguments.kwonlyargs)
    yield from ["**"] * bool(arguments.kwarg)
