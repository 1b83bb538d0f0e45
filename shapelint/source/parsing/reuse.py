"""Keeps the trees of pieces of code, so that an edit has only the changed piece parsed again."""

import threading
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from msgspec.structs import astuple

from shapelint.source import syntax as s

T = TypeVar("T")

_ATOMS = {str, int, bool, type(None)}
_MAX_CHARACTERS = 500_000  # of code, whose trees take about 30 times as many bytes


class Remembered(Generic[T]):
    """`parse`, with the latest results kept. Callers may change only a `moved` copy of one."""

    def __init__(self, parse: Callable[[str], T]) -> None:
        self._parse = parse
        self._results: dict[str, T] = {}  # the least recently used comes first
        self._characters = 0
        self._lock = threading.Lock()

    def __call__(self, code: str) -> T:
        with self._lock:
            if code in self._results:
                result = self._results.pop(code)
            else:
                result = self._parse(code)
                self._characters += len(code)
            self._results[code] = result
            while self._characters > _MAX_CHARACTERS:
                oldest = next(iter(self._results))
                del self._results[oldest]
                self._characters -= len(oldest)
            return result


def moved(item: Any, by: int) -> Any:
    """A copy of a node, or of a list of them, for the same code `by` characters further on."""
    kind = type(item)
    if kind is s.Name:  # the commonest kinds are spelt out, which halves the time
        return s.Name(item.start + by, item.end + by, item.id)
    if kind is s.Attribute:
        return s.Attribute(item.start + by, item.end + by, moved(item.base, by), item.name)
    if kind is s.Argument:
        return s.Argument(item.start + by, item.end + by, item.keyword, moved(item.value, by))
    if kind is s.CallExpression:
        function, arguments = moved(item.function, by), moved(item.arguments, by)
        return s.CallExpression(item.start + by, item.end + by, function, arguments)
    if kind is s.Literal:
        return s.Literal(item.start + by, item.end + by, item.value)
    if kind is list:
        return [moved(each, by) for each in item]
    if not isinstance(item, s.Located):
        return item
    start, end, *fields = astuple(item)
    copy = kind(start + by, end + by, *[x if type(x) in _ATOMS else moved(x, by) for x in fields])
    if kind is s.Function:
        copy.body_start += by
        copy.body_end += by
    return copy
