"""`torch.utils.data`. The user's `__getitem__` and `collate_fn` run, with no worker processes."""

from __future__ import annotations

import itertools
import math
import operator
from collections.abc import Mapping
from typing import Any, Iterator

import numpy as np

from .. import bases
from ..guessing import ROWS
from ..ledger import ledger
from ..meeting import found_in
from ..value import StandIn, made
from . import rows, table
from .inert import Partial
from .tensors import TorchTensor

_SOURCE = "DataLoader"
_STREAMED_BATCHES = 4


class Dataset:
    def __class_getitem__(cls, parameters: Any) -> type:
        return cls

    def __add__(self, other: Any) -> Any:
        return ConcatDataset([self, other])


class IterableDataset(Dataset):
    pass


class TensorDataset(Dataset):
    def __init__(self, *tensors: Any) -> None:
        self.tensors = tensors

    def __len__(self) -> int:
        return length_of(self.tensors[0])

    def __getitem__(self, index: Any) -> Any:
        return tuple(tensor[index] for tensor in self.tensors)


class Subset(Dataset):
    def __init__(self, dataset: Any, indices: Any) -> None:
        self.dataset, self.indices = dataset, indices

    def __len__(self) -> int:
        return length_of(self.indices)

    def __getitem__(self, index: Any) -> Any:
        return item_of(self.dataset, self.indices[index])


class ConcatDataset(Dataset):
    def __init__(self, datasets: Any) -> None:
        self.datasets = list(datasets)

    def __len__(self) -> int:
        return sum(map(length_of, self.datasets))

    def __getitem__(self, index: Any) -> Any:
        for dataset in self.datasets:
            if index < length_of(dataset):
                return item_of(dataset, index)
            index -= length_of(dataset)
        raise IndexError(index)


def random_split(dataset: Any, lengths: Any, generator: Any = None) -> list[Subset]:
    if all(0 <= each <= 1 for each in lengths) and math.isclose(sum(lengths), 1):
        total = length_of(dataset)
        lengths = [int(total * each) for each in lengths]
        lengths = [n + (at < total - sum(lengths)) for at, n in enumerate(lengths)]
    ends = itertools.accumulate(lengths)
    return [Subset(dataset, range(end - n, end)) for n, end in zip(lengths, ends)]


class Sampler(Partial):
    """Any sampler of PyTorch's: only the number of indices matters."""

    def __init__(self, data_source: Any = None, *args: Any, **options: Any) -> None:
        self.data_source = options.get("dataset", options.get("indices", data_source))
        self._given = options.get("num_samples")

    def __len__(self) -> int:
        return self._given or length_of(self.data_source)

    def __iter__(self) -> Iterator[int]:
        return itertools.islice(itertools.cycle(range(length_of(self.data_source))), len(self))


class _UsersSampler:
    def __init__(self, data_source: Any = None) -> None:
        pass

    def __class_getitem__(cls, parameters: Any) -> type:
        return cls


class SubsetRandomSampler(Sampler):
    def __iter__(self) -> Any:
        return iter(self.data_source)


class WeightedRandomSampler(Sampler):
    def __init__(self, weights: Any, num_samples: int, *args: Any, **options: Any) -> None:
        super().__init__(weights, num_samples=num_samples)


class DistributedSampler(Sampler):
    def __init__(self, dataset: Any, num_replicas: Any = None, *args: Any, **options: Any) -> None:
        rounded = math.floor if options.get("drop_last") else math.ceil
        self.dataset, self.num_replicas = dataset, int(num_replicas or 1)
        self.num_samples = rounded(length_of(dataset) / self.num_replicas)
        super().__init__(dataset, num_samples=self.num_samples)


class BatchSampler(Partial):
    def __init__(self, sampler: Any, batch_size: int, drop_last: bool) -> None:
        self.sampler, self.batch_size, self.drop_last = sampler, batch_size, drop_last

    def __len__(self) -> int:
        sizes = rows.batch_sizes(length_of(self.sampler), self.batch_size, self.drop_last)
        return sum(count for _, count in sizes)

    def __iter__(self) -> Iterator[list[Any]]:
        return _grouped(iter(self.sampler), self.batch_size, self.drop_last)


def _grouped(items: Iterator[Any], size: int, drops_last: bool) -> Iterator[list[Any]]:
    while group := list(itertools.islice(items, size)):
        if len(group) == size or not drops_last:
            yield group


class DataLoader(Partial):
    def __init__(
        self,
        dataset: Any,
        batch_size: Any = 1,
        shuffle: Any = None,
        sampler: Any = None,
        batch_sampler: Any = None,
        num_workers: int = 0,
        collate_fn: Any = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        *args: Any,
        **options: Any,
    ) -> None:
        self.dataset, self.num_workers, self.drop_last = dataset, num_workers, drop_last
        self.batch_size = None if batch_size is None else operator.index(batch_size)
        self.sampler = Sampler(dataset) if sampler is None or found_in(sampler) else sampler
        if batch_sampler is None and batch_size is not None:
            batch_sampler = BatchSampler(self.sampler, self.batch_size or 1, drop_last)
        self.batch_sampler = batch_sampler
        usual = default_collate if batch_sampler is not None else _as_tensors
        self.collate_fn = usual if collate_fn is None else collate_fn

    def __len__(self) -> int:
        return length_of(self.sampler if self.batch_sampler is None else self.batch_sampler) or 1

    def __iter__(self) -> Iterator[Any]:
        if isinstance(self.dataset, IterableDataset) or not hasattr(
            type(self.dataset), "__getitem__"
        ):
            return self._streamed()
        uses = ledger.uses
        row = first_row(self.dataset, self.batch_sampler or self.sampler)
        return repeating(self, row) if ledger.uses != uses else self._fetched()

    def _fetched(self) -> Iterator[Any]:
        if self.batch_sampler is None:
            return (self.collate_fn(self.dataset[at]) for at in self.sampler)
        return (self.collate_fn([self.dataset[at] for at in group]) for group in self.batch_sampler)

    def _streamed(self) -> Iterator[Any]:
        items, uses = iter(self.dataset), ledger.uses
        first = rows.attempt(lambda: list(itertools.islice(items, 1)), is_row=True, source=_SOURCE)
        if ledger.uses != uses:
            row = first[0] if isinstance(first, list) and first else rows.unknown(_SOURCE)
            return rows.elements([(_collated(self, row, self.batch_size), _STREAMED_BATCHES)])
        items = itertools.chain(first, items)
        if self.batch_size is not None:
            items = _grouped(items, self.batch_size, self.drop_last)
        return map(self.collate_fn, items)


def length_of(sized: Any) -> int:
    """A stand-in tells a library that it is short, so that one does not iterate for long."""
    if type(sized) is StandIn and sized._carrier is None:
        return table.count(f"{sized._facts.source}:rows", ROWS, bases.NOTHING)
    return len(sized)


def item_of(dataset: Any, index: Any) -> Any:
    return made(dataset._facts.part("row")) if type(dataset) is StandIn else dataset[index]


def first_row(dataset: Any, sampler: Any) -> Any:
    def row() -> Any:
        is_plain = isinstance(sampler, (BatchSampler, Sampler)) or type(
            sampler
        ).__module__.startswith("torch")
        index = 0 if is_plain else next(iter(sampler))
        return item_of(dataset, index[0] if isinstance(index, list) else index)

    return rows.attempt(row, is_row=True, source=type(dataset).__name__)


def repeating(loader: Any, row: Any) -> Iterator[Any]:
    """The batches of this module's loader or of PyTorch's, if every row is like `row`."""
    batches = loader.batch_sampler
    if batches is None:
        return rows.elements([(_collated(loader, row, None), len(loader))])
    if type(batches).__name__ == "BatchSampler":
        length = length_of(loader.dataset if found_in(loader.dataset) else batches.sampler)
        sizes = rows.batch_sizes(length, batches.batch_size, batches.drop_last)
        sizes = sizes or [(batches.batch_size, 1)]
    else:
        sizes = [(len(group), 1) for group in itertools.islice(batches, _STREAMED_BATCHES)]
    return rows.elements([(_collated(loader, row, size), times) for size, times in sizes])


def _collated(loader: Any, row: Any, size: int | None) -> Any:
    given = row if size is None else [rows.fresh(row) for _ in range(size)]
    batch = rows.attempt(loader.collate_fn, given, is_row=size is None, source=_SOURCE)
    if type(batch) is StandIn and size and batch._carrier is None:
        return rows.stacked(batch, size)
    return batch


def default_collate(batch: Any) -> Any:
    first = batch[0]
    if type(first) is StandIn:
        return rows.stacked(first, len(batch))
    if isinstance(first, Mapping):
        return {key: default_collate([row[key] for row in batch]) for key in first}
    if isinstance(first, (tuple, list)):
        parts = [default_collate(part) for part in zip(*batch)]
        return type(first)(*parts) if hasattr(first, "_fields") else parts
    if isinstance(first, (str, bytes)):
        return batch
    is_made_up = ledger.placeholders.is_marked(first) and ledger.placeholders.is_marked(batch[-1])
    if is_made_up and first.shape == batch[-1].shape:
        return rows.stacked(first, len(batch)).view(TorchTensor)
    return np.stack([np.asarray(each) for each in batch]).view(TorchTensor)


def _as_tensors(row: Any) -> Any:
    if isinstance(row, Mapping):
        return {key: _as_tensors(item) for key, item in row.items()}
    if isinstance(row, (tuple, list)):
        return [_as_tensors(each) for each in row]
    return np.asarray(row).view(TorchTensor) if isinstance(row, (np.ndarray, np.generic)) else row


def iterate(package: str, original: Any, loader: Any) -> Any:
    """PyTorch's own loader, unless its rows are made up: a worker could not send those."""
    uses = ledger.uses
    if uses and hasattr(type(loader.dataset), "__getitem__") and not loader._dataset_kind:
        row = first_row(loader.dataset, loader.batch_sampler or loader.sampler)
        if ledger.uses != uses:
            return repeating(loader, row)
    return original(loader)


def collate(package: str, original: Any, batch: Any, **options: Any) -> Any:
    """PyTorch's calls itself for each part of a row."""
    return default_collate(batch) if type(batch[0]) is StandIn else original(batch, **options)


MEMBERS = {
    **{
        each.__name__: each
        for each in (
            *(Dataset, IterableDataset, TensorDataset, Subset, ConcatDataset, DataLoader),
            *(BatchSampler, DistributedSampler, SubsetRandomSampler, WeightedRandomSampler),
            *(random_split, default_collate),
        )
    },
    "Sampler": _UsersSampler,
    "RandomSampler": Sampler,
    "SequentialSampler": Sampler,
    "get_worker_info": lambda: None,
}
