"""Gives each array and tracer a number, by identity, without keeping it alive."""

from __future__ import annotations

import functools
import operator
import weakref
from typing import Any, Callable, NamedTuple, Tuple

from .. import jax_private
from ..identity import identity
from .trees import home_of

Shape = Tuple[int, ...]
UNKNOWN = -1
_SCALARS = {bool: "bool", int: "int32", float: "float32", complex: "complex64"}
_dtype_names: dict[Any, str] = {}


class Stacked(NamedTuple):
    """What `vmap` will hand back: `inner`, once for each index of a new axis."""

    inner: Any
    axis: int


def shape_of(thing: Any) -> Shape:
    try:
        return tuple(map(operator.index, thing.shape))
    except (AttributeError, TypeError, ValueError):
        return ()  # a Python scalar, a token or a symbolic shape


def dtype_of(thing: Any) -> str:
    dtype = getattr(thing, "dtype", None)
    if dtype is None:
        return _SCALARS.get(type(thing), "object")
    name = _dtype_names.get(dtype)
    if name is None:
        name = _dtype_names[dtype] = str(getattr(dtype, "name", dtype))
    return name


class Values:
    """`derive(name, inputs, output, params)` records an operation that links two values."""

    def __init__(self, derive: Callable[[str, list[int], int, dict[str, Any]], None]) -> None:
        self.types: list[tuple[str, Shape]] = []
        self.type_of: list[int] = []
        self.constants: dict[int, Any] = {}
        self.recent: dict[Shape, int] = {}  # the latest host value of each shape
        self._derive = derive
        self._type_ids: dict[tuple[str, Shape], int] = {}
        self._known: dict[int, tuple[Any, Any]] = {}
        self._views: dict[tuple[int, Shape], tuple[Any, int]] = {}
        self._scalars: dict[tuple[type, Any], int] = {}

    def type_id(self, dtype: str, shape: Shape) -> int:
        found = self._type_ids.setdefault((dtype, shape), len(self.types))
        if found == len(self.types):
            self.types.append((dtype, shape))
        return found

    def type_id_of(self, thing: Any) -> int:
        described = dtype_of(thing), shape_of(thing)
        found = self._type_ids.get(described)
        return self.type_id(*described) if found is None else found

    def new(self, type_id: int) -> int:
        self.type_of.append(type_id)
        return len(self.type_of) - 1

    def shape(self, value: int) -> Shape:
        return self.types[self.type_of[value]][1]

    def name(self, thing: Any, value: Any) -> None:
        """From now on `thing` is `value`: a number, or a function that makes one when asked."""
        if type(thing).__name__ in jax_private.PLAIN_ARRAYS:
            self._known[identity(thing)] = (weakref.ref(thing), value)
            return
        data = jax_private.key_data(thing)
        if data is not None and type(value) is int and self._entry(data) is None:
            self.name(data, functools.partial(self._view_of, value, self.type_id_of(data)))
        while True:
            try:
                self._known[identity(thing)] = (weakref.ref(thing), value)
            except TypeError:
                return
            thing, axis = jax_private.unwrap(thing)
            if thing is None or self._entry(thing) is not None:
                return
            if axis is not None:
                value = Stacked(value, axis)

    def made_on_host(self, array: Any, value: int) -> None:
        shape = self.shape(value)
        self.recent[shape] = value
        base = getattr(array, "base", None)
        if type(base) is type(array):
            self._views[identity(base), shape] = (weakref.ref(base), value)

    def is_named(self, thing: Any) -> bool:
        """Whether a recorded operation made or used `thing`."""
        return type(self._entry(thing)) in (int, Stacked)

    def find(self, thing: Any) -> int:
        """The number of `thing`, or UNKNOWN."""
        entry = self._entry(thing)
        if type(entry) is int:
            return entry
        if entry is not None:
            value = self._settle(entry, dtype_of(thing), shape_of(thing))
        else:
            inner, axis = jax_private.unwrap(thing)
            if inner is None:
                return UNKNOWN
            if axis is None:
                return self.find(inner)
            whole = self.find(inner) if jax_private.is_tracer(inner) else self.of(inner)
            if whole == UNKNOWN:
                return UNKNOWN
            value = self.new(self.type_id_of(thing))
            self._derive("map", [whole], value, {"axis": axis})
        self._known[identity(thing)] = (weakref.ref(thing), value)
        return value

    def of(self, thing: Any) -> int:
        """The number of `thing`, a new one if need be."""
        value = self.find(thing)
        if value != UNKNOWN:
            return value
        constant = _small_constant(thing)
        key = (type(thing), repr(constant))
        if constant is not None and key in self._scalars:
            return self._scalars[key]
        value = self.new(self.type_id_of(thing))
        if constant is not None:
            self.constants[value] = constant
            self._scalars[key] = value
        else:
            self._guess_source(thing, value)
            self.name(thing, value)
        return value

    def _view_of(self, source: int, type_id: int) -> int:
        value = self.new(type_id)
        self._derive("view", [source], value, {})
        return value

    def _entry(self, thing: Any) -> Any:
        entry = self._known.get(identity(thing))
        return entry[1] if entry is not None and entry[0]() is thing else None

    def _settle(self, entry: Any, dtype: str, shape: Shape) -> int:
        if type(entry) is not Stacked:
            return entry if type(entry) is int else int(entry())
        inner = self._settle(entry.inner, dtype, shape[: entry.axis] + shape[entry.axis + 1 :])
        value = self.new(self.type_id(dtype, shape))
        self._derive("stack-mapped", [inner], value, {"axis": entry.axis})
        return value

    def _guess_source(self, thing: Any, value: int) -> None:
        """Link an array that unwatched code made to the host value that it most likely holds."""
        if jax_private.is_tracer(thing):
            inner, axis = jax_private.unwrap(thing)
            inner = jax_private.rearranged_from(thing) if inner is None else inner
            if inner is not None and shape_of(inner):
                name, params = ("enter", {}) if axis is None else ("map", {"axis": axis})
                self._derive(name, [self.of(inner)], value, params)
            return
        data = jax_private.key_data(thing)
        if data is not None and self.find(data) != UNKNOWN:
            self._derive("view", [self.find(data)], value, {})
            return
        base = getattr(thing, "base", None)
        twin = self._views.get((identity(base), self.shape(value)))  # JAX wraps arrays in views
        if twin is not None and twin[0]() is base:
            self._derive("view", [twin[1]], value, {})
            return
        source = UNKNOWN if base is None else self.find(base)
        if source != UNKNOWN:
            self._derive("view", [source], value, {})
            return
        shape = self.shape(value)
        for batch_axes in range(min(3, len(shape))):
            if shape[batch_axes:] in self.recent:
                self._derive("inferred", [self.recent[shape[batch_axes:]]], value, {})
                return


def _small_constant(thing: Any) -> Any:
    if isinstance(thing, int):
        return int(thing) if abs(thing) < 1 << 62 else None
    if isinstance(thing, float):
        return float(thing) if abs(thing) < float("inf") else None
    on_host = home_of(type(thing)) == "numpy" or type(thing).__name__ == "TypedNdArray"
    if on_host and getattr(thing, "shape", None) == () and thing.dtype.kind in "biuf":
        return _small_constant(thing.item())
    return None
