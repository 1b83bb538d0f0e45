"""`tf.data.Dataset`. As in TensorFlow, a function given to `map` runs once, for its types."""

from __future__ import annotations

import operator
from typing import Any, Callable, Iterator

import numpy as np

from .. import bases
from ..as_array import carrier_of, lead_of
from ..guessing import ROWS
from ..ledger import ArrayType, ledger
from ..meeting import found_in
from ..value import StandIn, made
from . import rows, table
from .inert import Partial, inert
from .rows import Stream, each_leaf
from .tensors import Sizes, Tensor

_KEEP_ELEMENTS = ("shuffle", "cache", "prefetch", "with_options", "ignore_errors", "snapshot")
_UNKNOWN_LENGTH = 16  # of an axis whose size the program leaves open


def tensor(value: Any, dtype: Any = None, *args: Any, **options: Any) -> Any:
    """Python's numbers become 32 bits wide. A string is a stand-in."""
    if type(value) is StandIn:
        return value
    if isinstance(value, list) and found_in(value):
        return rows.stacked(tensor(value[0]), len(value))
    array = np.asarray(value, dtype)
    if array.dtype.kind in "OSU":
        string = rows.unknown("tf.string")
        return rows.stacked(string, len(array)) if array.ndim else string
    if dtype is None and not hasattr(value, "dtype") and array.itemsize == 8:
        is_numpys = isinstance(value, list) and value and hasattr(value[0], "dtype")
        array = array if is_numpys else array.astype(f"{array.dtype.kind}4")
    return array.view(Tensor)


def tensors(tree: Any) -> Any:
    return each_leaf(tensor, tuple(tree) if isinstance(tree, list) else tree)


class Spec:
    """`TensorSpec` and `FixedLenFeature`."""

    def __init__(self, shape: Any, dtype: Any = np.float32, *args: Any, **options: Any) -> None:
        self.shape = Sizes(shape) if isinstance(shape, (list, tuple)) else shape
        self.dtype = dtype

    def example(self, source: str, name: str) -> Any:
        if not isinstance(self.shape, tuple) or not isinstance(self.dtype, (type, np.dtype)):
            return rows.unknown(source, name)
        sizes = tuple(ledger.size(_UNKNOWN_LENGTH) if n is None else int(n) for n in self.shape)
        kind, key = ArrayType(sizes, np.dtype(self.dtype).name), f"{source}:{name}"
        if None in self.shape and key not in ledger.declared:
            ledger.note_guess(key, kind, bases.NOTHING)
        return tensor(ledger.array(ledger.declared.get(key, kind)))


def examples(specs: Any, source: str, name: str = "row") -> Any:
    if isinstance(specs, dict):
        return {key: examples(spec, source, key) for key, spec in specs.items()}
    if isinstance(specs, (tuple, list)):
        return tuple(examples(spec, source, f"{name}.{at}") for at, spec in enumerate(specs))
    return specs.example(source, name) if isinstance(specs, Spec) else rows.unknown(source, name)


def of_rows(source: str, row: Any, length: int = 0) -> StandInDataset:
    length = length or table.count(f"{source}:rows", ROWS, bases.NOTHING)
    return StandInDataset(Stream(source, [(tensors(row), length)]))


def of_unknown_rows(source: str) -> Callable[..., StandInDataset]:
    return lambda *args, **options: of_rows(source, rows.unknown(source))


def _first(leaf: Any) -> Any:
    if type(leaf) is not StandIn:
        return leaf[0]
    row = made(leaf._facts.part("row"), carrier_of(lead_of(leaf)[1:]))
    if type(row) is StandIn:
        row._facts.dtype = leaf._facts.dtype
    return leaf[0] if leaf._facts.row is not None else row


def _spread(function: Any) -> Callable[[Any], Any]:
    def step(element: Any) -> Any:
        if type(element) is StandIn and hasattr(function, "__code__"):
            count = function.__code__.co_argcount - len(function.__defaults__ or ())
            names = function.__code__.co_varnames[hasattr(function, "__self__") : count]
            if len(names) > 1:
                element = tuple(element[name] for name in names)
        return function(*element) if type(element) is tuple else function(element)

    return step


def _stack(element: Any, count: int) -> Any:
    return each_leaf(lambda leaf: tensor(rows.stacked(leaf, count)), element)


class _Iterator(Partial):
    """It has a length, by which a loop knows that `next` on it needs no feeding."""

    def __init__(self, stream: Stream) -> None:
        self._elements, self._left = iter(stream), 0 if stream.endless else stream.length

    def __iter__(self) -> _Iterator:
        return self

    def __next__(self) -> Any:
        self._left = max(0, self._left - 1)
        return next(self._elements)

    def __length_hint__(self) -> int:
        return self._left

    next = get_next = __next__


class StandInDataset(Partial):
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        ledger.note_use()

    @staticmethod
    def from_tensor_slices(data: Any, name: Any = None) -> StandInDataset:
        data = each_leaf(tensor, data)
        source = next((each._facts.source for each in found_in(data)), "from_tensor_slices")
        return of_rows(source, each_leaf(_first, data), *rows.lead_in(data))

    @staticmethod
    def from_tensors(data: Any, name: Any = None) -> StandInDataset:
        return of_rows("from_tensors", each_leaf(tensor, data), 1)

    @staticmethod
    def from_generator(generator: Any, *args: Any, **options: Any) -> StandInDataset:
        return of_rows(
            "from_generator", examples(options.get("output_signature"), "from_generator")
        )

    @staticmethod
    def range(*bounds: Any, **options: Any) -> StandInDataset:
        return of_rows("range", np.zeros((), np.int64), len(range(*bounds)))

    @staticmethod
    def zip(*datasets: Any, **options: Any) -> Any:
        tree = datasets[0] if len(datasets) == 1 else options.get("datasets", datasets)
        parts: list[Any] = []
        each_leaf(parts.append, tree)
        if not all(isinstance(each, StandInDataset) for each in parts):
            return inert("Dataset.zip")(*parts)

        def join(elements: list[Any]) -> Any:
            return each_leaf(lambda _: elements.pop(0), tree)

        return StandInDataset(rows.zipped([each._stream for each in parts], join))

    @staticmethod
    def sample_from_datasets(datasets: Any, *args: Any, **options: Any) -> Any:
        return datasets[0]

    list_files = staticmethod(of_unknown_rows("list_files"))
    load = staticmethod(of_unknown_rows("Dataset.load"))

    def map(self, map_func: Any, *args: Any, **options: Any) -> StandInDataset:
        def step(element: Any) -> Any:
            return tensors(_spread(map_func)(element))

        step.__name__ = str(getattr(map_func, "__name__", "map")).strip("<>")
        return StandInDataset(self._stream.map(step))

    def flat_map(self, map_func: Any, *args: Any, **options: Any) -> StandInDataset:
        inner, source = self._stream.map(_spread(map_func)).first, self._stream.source
        if not isinstance(inner, StandInDataset):
            return of_rows(source, rows.unknown(source, "flat_map"))
        times = None if self._stream.endless else self._stream.length
        return StandInDataset(inner._stream.repeat(times))

    def batch(
        self, batch_size: Any, drop_remainder: Any = False, *args: Any, **options: Any
    ) -> Any:
        size = operator.index(batch_size)
        return StandInDataset(self._stream.batch(size, bool(drop_remainder), _stack))

    def unbatch(self, name: Any = None) -> StandInDataset:
        stream = self._stream
        count = sum((*rows.lead_in(each), 1)[0] * n for each, n in stream.runs)
        runs = [
            (
                rows.attempt(each_leaf, _first, stream.first, is_row=True, source=stream.source),
                count,
            )
        ]
        return StandInDataset(stream.having(runs, stream.endless, -bool(stream.axes)))

    def repeat(self, count: Any = None, name: Any = None) -> StandInDataset:
        return StandInDataset(self._stream.repeat(None if count is None else int(count)))

    def take(self, count: Any, name: Any = None) -> StandInDataset:
        return self if int(count) < 0 else StandInDataset(self._stream.part(0, int(count)))

    def skip(self, count: Any, name: Any = None) -> StandInDataset:
        rest = self._stream.part(int(count), None)
        return StandInDataset(rest) if rest.length else self

    def shard(self, num_shards: Any, index: Any, name: Any = None) -> StandInDataset:
        length = len(range(int(index), self._stream.length, int(num_shards)))
        return self if num_shards == 1 else StandInDataset(self._stream.resized(length or 1))

    def filter(self, predicate: Any, name: Any = None) -> StandInDataset:
        length = table.count(f"{self._stream.source}:filtered.rows", ROWS, bases.NOTHING)
        return StandInDataset(self._stream.resized(length))

    def concatenate(self, dataset: Any, name: Any = None) -> StandInDataset:
        other = dataset._stream if isinstance(dataset, StandInDataset) else self._stream
        return StandInDataset(other.having(self._stream.runs + other.runs, other.endless))

    def enumerate(self, *args: Any, **options: Any) -> StandInDataset:
        return StandInDataset(self._stream.map(lambda element: (tensor(0, np.int64), element)))

    def apply(self, transformation_func: Any) -> Any:
        if type(transformation_func) is not StandIn:
            return transformation_func(self)
        is_kept = any(
            name in transformation_func._facts.source for name in (*_KEEP_ELEMENTS, "assert")
        )
        return self if is_kept else self._unfollowed("apply", transformation_func._facts.batch_size)

    def padded_batch(self, batch_size: Any, *args: Any, **options: Any) -> Any:
        return self._unfollowed("padded_batch", batch_size)

    def _unfollowed(self, method: str, batch_size: Any = 0) -> Any:
        unknown = of_rows(self._stream.source, rows.unknown(self._stream.source, method))
        unknown = unknown.repeat() if self._stream.endless else unknown
        return unknown.batch(batch_size, True) if batch_size else unknown

    def cardinality(self) -> Any:
        return tensor(-1 if self._stream.endless else self._stream.length, np.int64)

    def as_numpy_iterator(self) -> _Iterator:
        return _Iterator(self._stream.map(as_numpy))

    def as_numpy(self) -> StandInDataset:
        return StandInDataset(self._stream.map(as_numpy))

    def get_single_element(self, name: Any = None) -> Any:
        return rows.fresh(self._stream.first)

    @property
    def element_spec(self) -> Any:
        def spec(leaf: Any) -> Any:
            return leaf if type(leaf) is StandIn else Spec(leaf.shape, leaf.dtype)

        return each_leaf(spec, self._stream.first)

    def __iter__(self) -> Iterator[Any]:
        return _Iterator(self._stream)

    def __len__(self) -> int:
        return self._stream.length

    def __bool__(self) -> bool:
        return True

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(f"a stand-in has no attribute `{name}`")
        if name in _KEEP_ELEMENTS:
            return lambda *args, **options: self
        return lambda *args, **options: self._unfollowed(name)

    interleave = flat_map


def as_numpy(tree: Any) -> Any:
    def plain(leaf: Any) -> Any:
        if isinstance(leaf, list):
            return [as_numpy(each) for each in leaf]
        if isinstance(leaf, StandInDataset):
            return leaf.as_numpy()
        return leaf.numpy() if isinstance(leaf, Tensor) else leaf

    return each_leaf(plain, tree)


def from_tensor_slices(package: str, original: Any, /, *args: Any, **options: Any) -> Any:
    """TensorFlow's own, unless it is given a stand-in."""
    slices = StandInDataset.from_tensor_slices if found_in(args[:1]) else original
    return slices(*args, **options)
