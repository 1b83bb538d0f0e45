"""Grain's data sets and its loader. Each of the user's steps runs once."""

from __future__ import annotations

import functools
import re
from typing import Any, Callable, Iterator

import numpy as np

from .. import bases
from ..guessing import ROWS
from ..ledger import ledger
from ..value import StandIn
from . import rows, table
from .inert import Partial, inert, lenient
from .rows import Stream
from .torch_data import first_row, length_of

_KEEP_ELEMENTS = ("shuffle", "seed", "to_iter_dataset", "mp_prefetch", "prefetch")


def _stack(element: Any, count: int) -> Any:
    if isinstance(element, list):
        return [_stack(each, count) for each in element]
    if isinstance(element, (dict, tuple)):
        return rows.each_leaf(lambda leaf: _stack(leaf, count), element)
    return rows.stacked(element, count)


def _method(step: Any, name: str) -> Any:
    return getattr(step, name) if hasattr(type(step), name) else step


class StandInDataset(Partial):
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        ledger.note_use()

    def map(self, transform: Any) -> StandInDataset:
        return StandInDataset(self._stream.map(_method(transform, "map")))

    def random_map(self, transform: Any, **options: Any) -> StandInDataset:
        step = _method(transform, "random_map")
        return self.map(lambda element: step(element, np.random.default_rng(0)))

    def map_with_index(self, transform: Any) -> StandInDataset:
        return self.map(functools.partial(_method(transform, "map_with_index"), 0))

    def filter(self, transform: Any) -> StandInDataset:
        length = table.count(f"{self._stream.source}:filtered.rows", ROWS, bases.NOTHING)
        return StandInDataset(self._stream.resized(length))

    def batch(self, batch_size: int, drop_remainder: bool = False, batch_fn: Any = None) -> Any:
        def collate(element: Any, count: int) -> Any:
            given = [rows.fresh(element) for _ in range(count)]
            return rows.attempt(batch_fn, given, is_row=False, source=self._stream.source)

        stack = _stack if batch_fn is None else collate
        return StandInDataset(self._stream.batch(int(batch_size), drop_remainder, stack))

    def repeat(self, num_epochs: Any = None, **options: Any) -> StandInDataset:
        return StandInDataset(self._stream.repeat(num_epochs))

    def apply(self, transformations: Any) -> Any:
        steps = transformations if isinstance(transformations, (list, tuple)) else [transformations]
        return functools.reduce(StandInDataset._applied, steps, self)

    def _applied(self, step: Any) -> Any:
        if isinstance(step, Batch):
            return self.batch(*step.arguments)
        names = ("random_map", "map_with_index", "map", "filter")
        name = next((each for each in names if hasattr(type(step), each)), "")
        return getattr(self, name)(step) if name else self.map(lambda _: rows.unknown("grain"))

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, slice):
            return StandInDataset(self._stream.resized(len(range(len(self))[key]) or 1))
        return rows.fresh(self._stream.first)

    slice = __getitem__

    def __len__(self) -> int:
        return self._stream.length

    def __iter__(self) -> Iterator[Any]:
        return _Iterator(iter(self._stream))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"a stand-in has no attribute `{name}`")
        if name in _KEEP_ELEMENTS:
            return lambda *args, **options: self
        return inert(f"grain.{name}")


class _Iterator(Partial):
    def __init__(self, elements: Iterator[Any]) -> None:
        self._elements = elements

    def __iter__(self) -> _Iterator:
        return self

    def __next__(self) -> Any:
        return next(self._elements)


class Batch:
    def __init__(self, batch_size: int, drop_remainder: bool = False, batch_fn: Any = None) -> None:
        self.arguments = batch_size, drop_remainder, batch_fn


class IndexSampler(Partial):
    def __init__(self, num_records: Any, *args: Any, **options: Any) -> None:
        self.epochs = options.get("num_epochs", (*args[2:], None)[0])


def _source(source: Any) -> StandInDataset:
    name = source._facts.source if type(source) is StandIn else type(source).__name__
    return StandInDataset(Stream(name, [(first_row(source, range(1)), length_of(source))]))


def _data_loader(*, data_source: Any, sampler: Any, operations: Any = (), **options: Any) -> Any:
    epochs = sampler.epochs if isinstance(sampler, IndexSampler) else None
    return _source(data_source).repeat(epochs).apply(operations)


def _load(source: Any, *, batch_size: Any = None, **options: Any) -> Any:
    loaded = (
        _source(source).repeat(options.get("num_epochs")).apply(options.get("transformations", ()))
    )
    return loaded.batch(batch_size, options.get("drop_remainder", False)) if batch_size else loaded


_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "MapDataset.source": _source,
    "MapDataset.range": lambda *bounds: _source(range(*bounds)),
    "DataLoader": _data_loader,
    "load": _load,
}


def provide(name: str) -> Any:
    member = re.sub(r"^grain\.(python\.|samplers\.|transforms\.)?", "", name)
    if member in _FUNCTIONS:
        return lenient(name, _FUNCTIONS[member], takes_stand_ins=True)
    return {"Batch": Batch, "BatchOperation": Batch, "IndexSampler": IndexSampler}.get(member)
