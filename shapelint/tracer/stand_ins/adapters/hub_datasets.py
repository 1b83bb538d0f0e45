"""Hugging Face's `datasets`. A function given to `map` runs on one row or one batch."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Mapping
from typing import Any, Callable, Iterator

import numpy as np

from ..as_array import lead_of
from ..ledger import ledger
from ..surroundings import keys_read
from ..value import StandIn
from . import lacks, rows
from .data_sets import DataSet, read_json
from .inert import Partial, lenient
from .tensors import TorchTensor
from .tfds import ByName, Feature
from .torchvision import picture

_MAPPED_ROWS = 64  # in the batch that a function is given
_ROW_NAMES = ("batch", "example", "sample", "row", "item", "data", "ds", "train", "test")
_KEEP_ROWS = ("shuffle", "sort", "flatten_indices", "to_iterable_dataset", "cast", "cast_column")


class _Row(dict):  # type: ignore[type-arg]
    """What the user's function is given. It has any column that it asks for."""

    def __init__(self, columns: dict[str, Any], other: Callable[[str], Any]) -> None:
        super().__init__(columns)
        self._other = other

    def __missing__(self, key: str) -> Any:
        return self._other(key)


class StandInDataset(Partial):
    def __init__(self, data_set: DataSet, row: dict[str, Any], length: int) -> None:
        self._data_set, self._row, self.num_rows = data_set, row, length
        self._format: Any = None
        self._transform: Any = None

    def _with(self, row: Any = None, length: int = 0) -> StandInDataset:
        changed = StandInDataset(
            self._data_set, self._row if row is None else row, length or self.num_rows
        )
        changed._format, changed._transform = self._format, self._transform
        return changed

    def __len__(self) -> int:
        return self.num_rows

    def __iter__(self) -> Iterator[Any]:
        return rows.elements([(self[0], self.num_rows)])

    def __getitem__(self, key: Any) -> Any:
        ledger.note_use()
        if isinstance(key, str):
            return self._column(key, self.num_rows)
        if isinstance(key, (int, np.integer)):
            if self._transform is None:
                return {name: self._formatted(rows.fresh(each)) for name, each in self._row.items()}
            return _first_of(self[:1])
        size = len(range(self.num_rows)[key]) if isinstance(key, slice) else len(key)
        batch = self._batch(size)
        if self._transform is None:
            return dict(batch)
        return rows.attempt(self._transform, batch, is_row=True, source=self._data_set.name)

    def _batch(self, size: int) -> _Row:
        columns = {name: self._column(name, size) for name in self._row}
        return _Row(columns, lambda name: self._column(name, size))

    def _column(self, name: str, size: int) -> Any:
        cell = self._row[name] if name in self._row else rows.unknown(self._data_set.name, name)
        if type(cell) is StandIn or (self._format and not isinstance(cell, (str, dict))):
            return self._formatted(rows.stacked(self._formatted(cell), size))
        return [rows.fresh(cell) for _ in range(size)] if size <= 1024 else [cell] * size

    def _formatted(self, cell: Any) -> Any:
        if not self._format or isinstance(cell, (str, dict, StandIn)):
            return cell
        array = np.asarray(cell)
        if self._format == "torch" and type(cell).__module__.startswith("PIL"):
            array = np.atleast_3d(array).transpose(2, 0, 1)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        return array.view(TorchTensor) if self._format == "torch" else array

    @property
    def column_names(self) -> list[str]:
        return list(self._row)

    @property
    def features(self) -> Any:
        return ByName(Feature, self._data_set, lambda: self.column_names)

    def map(self, function: Any, *args: Any, **options: Any) -> StandInDataset:
        name, is_batched = self._data_set.name, options.get("batched")
        size = min(options.get("batch_size") or _MAPPED_ROWS, _MAPPED_ROWS)
        given = (
            self._batch(size)
            if is_batched
            else _Row(self._with()[0], lambda key: rows.unknown(name, key))
        )
        columns = options.get("input_columns")
        inputs = [given[each] for each in _names(columns)] if columns else [given]
        inputs += [list(range(size)) if is_batched else 0] * bool(options.get("with_indices"))

        def mapped() -> Any:
            result = function(*inputs, **options.get("fn_kwargs") or {})
            result = {} if result is None else result
            return _first_of(result) if is_batched else result

        result = rows.attempt(mapped, is_row=True, source=name)
        kept = self.remove_columns(options.get("remove_columns") or ())._row
        if not isinstance(result, Mapping):
            return self._with({**_unknown_row(f"{name}:map"), **kept})
        return self._with({**kept, **{key: _stored(cell) for key, cell in result.items()}})

    def remove_columns(self, column_names: Any) -> StandInDataset:
        return self._with({k: v for k, v in self._row.items() if k not in _names(column_names)})

    def select_columns(self, column_names: Any) -> StandInDataset:
        name = self._data_set.name
        return self._with(
            {k: self._row.get(k, rows.unknown(name, k)) for k in _names(column_names)}
        )

    def rename_columns(self, column_mapping: Any) -> StandInDataset:
        row = {**self.select_columns(column_mapping)._row, **self._row}
        return self._with({column_mapping.get(key, key): cell for key, cell in row.items()})

    def rename_column(self, original_column_name: str, new_column_name: str) -> StandInDataset:
        return self.rename_columns({original_column_name: new_column_name})

    def set_format(self, type: Any = None, columns: Any = None, *args: Any, **options: Any) -> None:
        self._format, self._transform = {"pt": "torch"}.get(type, type), None
        self._row = self.select_columns(columns)._row if columns else self._row

    def with_format(self, *args: Any, **options: Any) -> StandInDataset:
        changed = self._with()
        changed.set_format(*args, **options)
        return changed

    def set_transform(self, transform: Any, *args: Any, **options: Any) -> None:
        self._format, self._transform = None, transform

    def with_transform(self, transform: Any, *args: Any, **options: Any) -> StandInDataset:
        changed = self._with()
        changed.set_transform(transform)
        return changed

    def select(self, indices: Any, *args: Any, **options: Any) -> StandInDataset:
        return self._with(length=len(indices))

    def take(self, n: int) -> StandInDataset:
        return self._with(length=n)

    def filter(self, *args: Any, **options: Any) -> StandInDataset:
        return self._with(length=self._data_set.rows("filtered"))

    def shard(self, num_shards: int, *args: Any, **options: Any) -> StandInDataset:
        return self._with(length=-(-self.num_rows // num_shards))

    def train_test_split(self, test_size: Any = 0.25, *args: Any, **options: Any) -> Any:
        test = test_size if isinstance(test_size, int) else int(np.ceil(test_size * self.num_rows))
        return _Splits(
            train=self._with(length=max(0, self.num_rows - test)), test=self._with(length=test)
        )

    def iter(self, batch_size: int, drop_last_batch: bool = False) -> Iterator[Any]:
        sizes = rows.batch_sizes(self.num_rows, batch_size, drop_last_batch) or [(batch_size, 1)]
        return rows.elements([(self[range(size)], times) for size, times in sizes])

    def __getattr__(self, name: str) -> Any:
        if name in (*_KEEP_ROWS, "skip"):
            return lambda *args, **options: self._with()
        if name.startswith("_"):
            raise AttributeError(f"a stand-in has no attribute `{name}`")
        return rows.unknown(self._data_set.name, name)


def _names(columns: Any) -> list[str]:
    return [columns] if isinstance(columns, str) else list(columns)


def _first_of(batch: Any) -> Any:
    def first(column: Any) -> Any:
        is_rows = type(column) is not StandIn or lead_of(column)
        return column[0] if is_rows else column

    return (
        {key: first(batch[key]) for key in batch}
        if isinstance(batch, Mapping)
        else rows.unknown("row")
    )


def _stored(cell: Any) -> Any:
    """Arrow keeps no arrays, only lists."""
    return cell.tolist() if isinstance(cell, (np.ndarray, np.generic)) else cell


def _unknown_row(source: str) -> dict[str, Any]:
    return {
        key: rows.unknown(source, key)
        for key in keys_read(_ROW_NAMES)
        if key not in ("train", "test", "validation")
    }


class _Splits(dict):  # type: ignore[type-arg]
    """`DatasetDict`. It has any split that the program asks for."""

    def __missing__(self, key: str) -> Any:
        first = next(iter(self.values()))
        return first._with(length=first._data_set.rows(key))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"a stand-in has no attribute `{name}`")
        members = {key: getattr(split, name) for key, split in self.items()}
        if name in ("column_names", "num_rows"):
            return members
        return lambda *args, **options: _Splits(
            {k: f(*args, **options) for k, f in members.items()}
        )


def _described(path: str, configuration: Any, folder: Any) -> tuple[DataSet, dict[str, Any]]:
    """With the row counts, classes and columns of a cached description, if there is one."""
    home = os.environ.get("HF_HOME") or "~/.cache/huggingface"
    folder = folder or os.environ.get("HF_DATASETS_CACHE") or os.path.join(home, "datasets")
    start = glob.escape(os.path.join(os.path.expanduser(folder), path.replace("/", "___")))
    files = sorted(
        glob.glob(os.path.join(start, configuration or "*", "*", "*", "dataset_info.json"))
    )
    info = read_json(files[-1]) if len({each.split(os.sep)[-4] for each in files}) == 1 else {}
    columns = info.get("features", {})
    labels = {
        k: {"classLabel": {"numClasses": len(v["names"])}}
        for k, v in columns.items()
        if "names" in v
    }
    splits = {name: split.get("num_examples") for name, split in info.get("splits", {}).items()}
    return DataSet(path, {"featuresDict": {"features": labels}}, splits), columns


def _row(data_set: DataSet, columns: dict[str, Any]) -> dict[str, Any]:
    entry, name = data_set.entry, data_set.name
    ledger.guessed_keys = True
    row = {key: rows.unknown(name, key) for key in columns} or ({} if entry else _unknown_row(name))
    renamed = entry.get("hub", {})
    if "image" in entry:
        row[renamed.get("image", "image")] = picture(data_set.image_type(keeps_one_channel=False))
    if "classes" in entry:
        row[renamed.get("label", "label")] = 0
    if "coarse_label" in entry.get("others", ()):
        row["coarse_label"] = 0
    for key, column in columns.items():
        if "names" in column or (isinstance(column, dict) and "int" in column.get("dtype", "")):
            row[key] = 0
    texts = [
        key for key in (*row, *entry.get("others", ())) if re.fullmatch(r"text|sentence\d?", key)
    ]
    return {**row, **{key: data_set.text() for key in texts}}


def _load_dataset(
    path: Any, name: Any = None, *args: Any, split: Any = None, **options: Any
) -> Any:
    data_set, columns = _described(str(path), name, options.get("cache_dir"))
    row = _row(data_set, columns)

    def one(split: Any) -> StandInDataset:
        return StandInDataset(data_set, row, data_set.rows(split))

    if isinstance(split, (list, tuple)):
        return [one(each) for each in split]
    return one(split) if split else _Splits({each: one(each) for each in data_set.split_names()})


NAMES = {"datasets.load_dataset": lenient("load_dataset", _load_dataset, takes_stand_ins=True)}


def load_dataset(package: str, original: Any, /, *args: Any, **options: Any) -> Any:
    try:
        return original(*args, **options)
    except Exception as error:
        if not lacks.is_lack(error, lacks.is_of_the_hub(error)):
            raise
    return _load_dataset(*args, **options)
