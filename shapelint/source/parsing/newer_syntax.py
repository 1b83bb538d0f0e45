"""Rewrites the syntax of Python 3.12 and later as that of 3.11, and moves nothing."""

from functools import lru_cache

import libcst
from libcst.metadata import MetadataWrapper, PositionProvider

from shapelint.source.parsing.parse import parse_module
from shapelint.source.python_ast import parse_own_syntax
from shapelint.source.text import Unreadable


@lru_cache(maxsize=64)
def without_newer_syntax(code: str) -> str | None:
    """None if libcst cannot parse it. What is left keeps its line and its offset in bytes."""
    rewriter = _Rewriter(code)
    try:
        MetadataWrapper(parse_module(code), unsafe_skip_copy=True).visit(rewriter)
    except (SyntaxError, UnicodeError, Unreadable, RecursionError, IndexError):
        return None
    return "".join(rewriter.characters)


class _Rewriter(libcst.CSTVisitor):
    METADATA_DEPENDENCIES = (PositionProvider,)

    def __init__(self, code: str) -> None:
        super().__init__()
        self.characters = list(code)
        self._code = code
        self._line_starts = [0, *(at + 1 for at, each in enumerate(code) if each == "\n")]

    def on_visit(self, node: libcst.CSTNode) -> bool:
        match node:
            case libcst.FunctionDef(type_parameters=libcst.TypeParameters() as parameters):
                self._open_early(parameters)
            case libcst.ClassDef(type_parameters=libcst.TypeParameters() as parameters):
                if isinstance(node.lpar, libcst.LeftParen):
                    self._open_early(parameters)
                else:
                    self._blank(*self._brackets(parameters), "()")
            case libcst.TypeAlias():  # `type X[T] = ...` becomes `type.X[0] = ...`
                self.characters[self._extent(node)[0] + len("type")] = "."
                if node.type_parameters:
                    start, end = self._brackets(node.type_parameters)
                    self._blank(start, end, "[]")
                    first = self._extent(node.type_parameters.params[0])[0]
                    self.characters[first] = "0" + self.characters[first][1:]
            case libcst.TypeParameters():
                return False
            case libcst.FormattedString() | libcst.TemplatedString() | libcst.ConcatenatedString():
                start, end = self._extent(node)
                if parse_own_syntax(f"({self._code[start:end]})") is None:
                    self._blank(start, end, "{}")
                return False
            case (
                libcst.ExceptHandler(type=libcst.Tuple(lpar=()) as kinds)
                | libcst.ExceptStarHandler(type=libcst.Tuple(lpar=()) as kinds)
            ):
                for element in kinds.elements:
                    if isinstance(element.comma, libcst.Comma):
                        comma = self._code.index(",", self._extent(element.value)[1])
                        self.characters[comma] = " " if element is kinds.elements[-1] else "|"
        return True

    def _extent(self, node: libcst.CSTNode) -> tuple[int, int]:
        found = self.get_metadata(PositionProvider, node)
        start, end = (
            self._line_starts[each.line - 1] + each.column for each in (found.start, found.end)
        )
        return start, end

    def _brackets(self, parameters: libcst.TypeParameters) -> tuple[int, int]:
        return self._extent(parameters.lbracket)[0], self._extent(parameters.rbracket)[1]

    def _open_early(self, parameters: libcst.TypeParameters) -> None:
        """`f[T](x)` becomes `f(   x)`."""
        start, end = self._brackets(parameters)
        self._blank(start, self._code.index("(", end) + 1, "( ")

    def _blank(self, start: int, end: int, ends: str) -> None:
        for at in range(start, end):
            if self._code[at] != "\n":
                self.characters[at] = " " * len(self._code[at].encode())
        self.characters[start], self.characters[end - 1] = ends[0], ends[1]
