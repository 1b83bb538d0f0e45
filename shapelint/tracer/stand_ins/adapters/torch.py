"""The functions of PyTorch's that make and join tensors."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np

from ..derived import cast
from ..value import StandIn
from . import rows
from .inert import lenient
from .tensors import TorchTensor, sizes_in
from .torch_data import MEMBERS

_DTYPES = {
    **{name: name for name in ("float16", "float32", "float64", "uint8", "bool")},
    **{name: name for name in ("int8", "int16", "int32", "int64")},
    "half": "float16",
    "float": "float32",
    "double": "float64",
    "int": "int32",
    "long": "int64",
}


def _tensor(data: Any, dtype: Any = None, **options: Any) -> Any:
    if type(data) is StandIn:
        return data if dtype is None else cast(data, dtype)
    array = np.asarray(data, dtype)
    is_pythons = dtype is None and not isinstance(data, (np.ndarray, np.generic))
    return (array.astype("float32") if is_pythons and array.dtype == float else array).view(
        TorchTensor
    )


def _filled(fill: float) -> Callable[..., Any]:
    def make(*sizes: Any, size: Any = None, dtype: Any = "float32", **options: Any) -> Any:
        return _tensor(np.full(size or sizes_in(sizes), fill, dtype))

    return make


def _randint(*args: Any, size: Any = None, dtype: Any = "int64", **options: Any) -> Any:
    bounds, size = (args[:-1], args[-1]) if size is None else (args, size)
    return _tensor(np.random.RandomState(0).randint(*bounds, size=size), dtype)  # type: ignore[call-overload]


def _stack(tensors: Any, dim: int = 0, axis: int = 0) -> Any:
    if type(tensors[0]) is StandIn and not dim + axis:
        return rows.stacked(tensors[0], len(tensors))
    return _tensor(np.stack(tensors, dim + axis))


_ARRAYS: dict[str, Callable[..., Any]] = {
    "zeros": _filled(0),
    **dict.fromkeys(("ones", "empty", "rand", "randn"), _filled(1)),
    "randint": _randint,
    "randperm": lambda n, **options: _tensor(np.arange(n)),
    "arange": lambda *bounds, dtype=None: _tensor(np.arange(*bounds).tolist(), dtype),
    **dict.fromkeys(("zeros_like", "ones_like", "randn_like"), lambda x: _tensor(np.ones_like(x))),
    "cat": lambda tensors, dim=0, axis=0: _tensor(np.concatenate(tensors, dim + axis)),
    "permute": lambda x, dims: x.permute(dims),
}
_CONVERSIONS: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("tensor", "as_tensor", "from_numpy"), _tensor),
    "FloatTensor": TorchTensor,
    "LongTensor": lambda data: _tensor(data, "int64"),
    "stack": _stack,
    **dict.fromkeys(("flip", "clamp"), lambda x, *args, **options: x),
    "is_tensor": lambda x: isinstance(x, TorchTensor),
}


def provide(name: str) -> Any:
    home, _, last = name.rpartition(".")
    if home.startswith("torch.utils.data"):
        return MEMBERS.get(last)
    if home != "torch":
        return None
    if last in _ARRAYS or last in _CONVERSIONS:
        return lenient(name, {**_ARRAYS, **_CONVERSIONS}[last], last in _CONVERSIONS)
    return TorchTensor if last == "Tensor" else np.dtype(_DTYPES[last]) if last in _DTYPES else None
