"""Finds the arrays in nested containers without running any of the program's code."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping
from typing import Any, Iterable, Iterator, Tuple

Path = Tuple[str, ...]

MAX_DEPTH = 16
_VISITS_PER_ARRAY = 8
_ATOMS = {str, int, float, bool, type(None)}
_NO_BOXES = {*_ATOMS, dict, list, tuple}
_ARRAY_PACKAGES = {"jax", "jaxlib", "numpy", "keras", "tensorflow"}
_array_types: dict[type, bool] = {}


def home_of(kind: type) -> str:
    """The module that defines a class. Some of jaxlib's have none."""
    return str(getattr(kind, "__module__", ""))


def is_array(thing: Any) -> bool:
    kind = type(thing)
    known = _array_types.get(kind)
    if known is None:
        known = _array_types[kind] = _is_array_type(kind)
    return known


def _is_array_type(kind: type) -> bool:
    bases = [b for b in kind.__mro__ if home_of(b).partition(".")[0] in _ARRAY_PACKAGES]
    names = {base.__name__ for base in bases}
    if names & {"Tracer", "ShapeDtypeStruct", "TypedNdArray"}:
        return True
    if names & {"dtype", "Layer", "AbstractValue"}:
        return False
    return bool(bases) and hasattr(kind, "shape") and hasattr(kind, "dtype")


def is_plain(thing: Any) -> bool:
    """Whether `thing` is small and simple enough to go into the record as it is."""
    kind = type(thing)
    if kind is tuple or kind is list:
        return len(thing) <= 12 and all(type(item) is int for item in thing)
    if kind is int:
        return bool(abs(thing) < 1 << 62)
    return thing is None or kind is bool or (kind is str and len(thing) <= 200)


def unbox(thing: Any) -> Any:
    """The array inside an NNX variable, or `thing`."""
    if _is_nnx(thing) and not hasattr(thing, "_pytree__state"):
        for name in ("_raw_value", "raw_value", "value"):
            try:
                return object.__getattribute__(thing, name)
            except (AttributeError, NotImplementedError):
                continue
    return thing


def _is_nnx(thing: Any) -> bool:
    return any(home_of(base).startswith("flax.nnx") for base in type(thing).__mro__)


def children(thing: Any) -> Iterable[tuple[Any, Any]]:
    """(key, child) pairs, in the order that JAX flattens them."""
    if isinstance(thing, tuple) and hasattr(thing, "_fields"):
        return zip(thing._fields, thing)
    if isinstance(thing, (list, tuple)):
        return enumerate(thing)
    if isinstance(thing, dict):
        items = dict.items(thing)
        return sorted(items, key=lambda item: str(item[0])) if len(thing) < 100_000 else items
    if isinstance(thing, Mapping) and home_of(type(thing)).startswith(("flax", "haiku")):
        return children(dict(thing))
    if (dataclasses.is_dataclass(thing) or _is_nnx(thing)) and not isinstance(thing, type):
        return list(getattr(thing, "__dict__", {}).items())
    return ()


def arrays(tree: Any, limit: int = 200_000) -> list[tuple[Path, Any]]:
    """The first `limit` arrays in `tree`, with their paths."""
    if is_array(tree):
        return [((), tree)]
    found = []
    pending: list[tuple[Path, Iterator[tuple[Any, Any]]]] = []  # the containers on the way
    path: Path = ()
    thing = tree
    for _ in range(_VISITS_PER_ARRAY * limit):
        if type(thing) not in _NO_BOXES and not is_array(thing):
            thing = unbox(thing)
        if is_array(thing):
            found.append((path, thing))
        elif len(path) < MAX_DEPTH and type(thing) not in _ATOMS:
            pending.append((path, iter(children(thing))))
        following = _next_child(pending) if len(found) < limit else None
        if following is None:
            break
        path, thing = following
    return found


def _next_child(pending: list[tuple[Path, Iterator[tuple[Any, Any]]]]) -> tuple[Path, Any] | None:
    while pending:
        path, rest = pending[-1]
        for key, child in rest:
            name = str(key)  # a key's own `__eq__` may refuse a string
            if name not in ("parent", "scope", "_state"):  # a linen module's way back up
                return (*path, name), child
        pending.pop()
    return None
