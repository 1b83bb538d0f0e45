"""Spares a dry trace the checks of parameters whose outcome is known.

At each use of a stored parameter, linen traces its initializer to compare the shapes. That is a
quarter of the time of tracing a model, and most layers repeat an earlier one's check exactly.
"""

from __future__ import annotations

import os
from types import FunctionType
from typing import Any, Sequence

from ..recording.trees import home_of, is_array
from ..recording.values import shape_of

_PURE_INITIALIZERS = os.path.join("jax", "_src", "nn", "initializers.py")
_PLAIN = (int, float, bool, str, type(None))


class ShapeChecks:
    def __init__(self) -> None:
        self._shapes: dict[Any, tuple[int, ...]] = {}  # what each call of an initializer makes

    def param(self, original: Any, scope: Any, name: str, *args: Any) -> Any:
        """`Scope.param`, for an initializer and its arguments given by position."""
        call = _describe(*args)
        if call in self._shapes and scope.has_variable("params", name):
            stored = scope.get_variable("params", name)
            if is_array(stored) and shape_of(stored) == self._shapes[call]:
                scope.reserve(name, "params")
                return stored
        value = original(scope, name, *args)
        if call is not None and is_array(value):
            self._shapes[call] = shape_of(value)
        return value


def _describe(initializer: Any, *args: Any) -> Any:
    """Equal for equal calls of an initializer of JAX's own. None for any other call."""
    if type(initializer) is not FunctionType:
        return None
    if not initializer.__code__.co_filename.endswith(_PURE_INITIALIZERS):
        return None
    settings = tuple(cell.cell_contents for cell in initializer.__closure__ or ())
    inputs = (settings, initializer.__defaults__, args)
    return (initializer.__code__, inputs) if _are_plain(inputs) else None


def _are_plain(things: Sequence[Any]) -> bool:
    """Whether they are numbers, text, dtypes and tuples of those, which compare by value."""
    return all(
        _are_plain(thing)
        if type(thing) is tuple
        else type(thing) in _PLAIN or _is_dtype(type(thing))
        for thing in things
    )


def _is_dtype(kind: type) -> bool:
    """`float32` is a class, in JAX as in NumPy, and `dtype("float32")` an object."""
    return issubclass(kind, type) or (home_of(kind).startswith("numpy") and "dtype" in str(kind))
