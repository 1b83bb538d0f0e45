"""The steps of a TensorFlow input pipeline, on NumPy arrays."""

from __future__ import annotations

import functools
import re
from typing import Any, Callable

import numpy as np

from .. import bases
from ..as_array import lead_of
from ..derived import cast, reshaped
from ..ledger import ArrayType, ledger
from ..value import StandIn
from . import keras, rows, table, tf_data, tf_files
from .inert import lenient, unchanged
from .tensors import Sizes, Tensor
from .tf_data import Spec, tensor

_DTYPE = re.compile(r"(u?int|float)(8|16|32|64)|bool")
_KEEPS_TYPE = re.compile(
    r"image\.((stateless_)?random_)?(flip_\w+|brightness|contrast|saturation|hue|adjust_\w+)"
    r"|identity|stop_gradient|ensure_shape|clip_by_value|reverse|roll|random\.shuffle"
)
_AS_IN_NUMPY = {
    **{name: name for name in ("abs", "exp", "log", "sqrt", "square", "round", "floor", "ceil")},
    **{name: name for name in ("add", "subtract", "multiply", "divide", "minimum", "maximum")},
    **{name: name for name in ("equal", "not_equal", "less", "greater", "logical_and", "tile")},
    **{name: name for name in ("expand_dims", "squeeze", "broadcast_to", "repeat", "stack")},
    **{f"reduce_{name}": name for name in ("mean", "sum", "max", "min", "std", "any", "all")},
    "concat": "concatenate",
}
_IMAGE = ArrayType((256, 256, 3), "uint8")


def _zeros(shape: Any, dtype: Any = np.float32, *args: Any, **options: Any) -> Any:
    sizes = tuple(int(each) for each in ([shape] if isinstance(shape, int) else shape))
    return tensor(ledger.array(ArrayType(sizes, np.dtype(dtype).name)))


def _constant(value: Any, dtype: Any = None, shape: Any = None, name: Any = None) -> Any:
    array = tensor(value, dtype)
    return array if shape is None else tensor(np.resize(array.numpy(), shape))


def _uniform(
    shape: Any, minval: Any = 0, maxval: Any = None, dtype: Any = np.float32, **options: Any
) -> Any:
    return _zeros(shape, dtype) + tensor(minval, dtype)


def _cast(x: Any, dtype: Any, *args: Any, **options: Any) -> Any:
    if type(x) is StandIn:
        return cast(x, dtype)
    # `bfloat16` has no NumPy type here.
    return tensor(np.asarray(x).astype(np.float32 if type(dtype) is StandIn else dtype))


def _reshape(x: Any, shape: Any, name: Any = None) -> Any:
    sizes = tuple(int(each) for each in shape)
    if type(x) is not StandIn:
        return tensor(x).reshape(sizes)
    if -1 in sizes or not ledger.making_row:
        return reshaped(x, sizes)
    return _zeros(sizes, x._facts.dtype or "float32")


def _pad(x: Any, paddings: Any, *args: Any, **options: Any) -> Any:
    return tensor(np.pad(np.asarray(x), np.asarray(paddings)))


def _slice(x: Any, begin: Any, size: Any, name: Any = None) -> Any:
    return x[tuple(slice(int(b), None if n < 0 else int(b + n)) for b, n in zip(begin, size))]


def _one_hot(
    indices: Any, depth: Any, *args: Any, dtype: Any = None, axis: int = -1, **options: Any
) -> Any:
    shape = lead_of(indices) if type(indices) is StandIn else np.shape(indices)
    if type(indices) is StandIn and not shape and not ledger.making_row:
        raise TypeError("its batch axes are unknown")
    if type(indices) is StandIn:  # it may have axes of its own
        ledger.note_guess(indices._facts.key, ArrayType(shape, "int32"), bases.NOTHING, loose=True)
    return tensor(np.moveaxis(_zeros((*shape, depth), dtype or np.float32).numpy(), -1, axis))


def _decoded(contents: Any, channels: Any = 0, *args: Any, **options: Any) -> Any:
    """TFDS's images come decoded even if the program asks to skip that."""
    if type(contents) is StandIn:
        kind = table.array_type(f"{contents._facts.key}:decoded", _IMAGE, bases.NOTHING)
        contents = _zeros(lead_of(contents) + kind.shape, kind.dtype)
    shape = (*contents.shape[:-1], channels or contents.shape[-1])
    return _zeros(shape, options.get("dtype", contents.dtype))


def _sized(image: Any, height: Any, width: Any, dtype: Any = None) -> Any:
    image = _decoded(image)
    return _zeros((*image.shape[:-3], height, width, image.shape[-1]), dtype or image.dtype)


def _resize(
    images: Any,
    size: Any,
    method: Any = "",
    preserve_aspect_ratio: bool = False,
    *args: Any,
    **options: Any,
) -> Any:
    if preserve_aspect_ratio:
        sides = images.shape[-3:-1]
        size = [round(side * min(size[0] / sides[0], size[1] / sides[1])) for side in sides]
    return _sized(images, *size, dtype=None if "nearest" in str(method).lower() else np.float32)  # type: ignore[misc]


def _to_size(image: Any, target_height: Any, target_width: Any) -> Any:
    return _sized(image, target_height, target_width)


def _to_box(
    image: Any, offset_height: Any, offset_width: Any, target_height: Any, target_width: Any
) -> Any:
    return _sized(image, target_height, target_width)


def _central_crop(image: Any, central_fraction: float) -> Any:
    sides = [n - 2 * int((n - n * central_fraction) / 2) for n in image.shape[-3:-1]]
    return _sized(image, *sides)


def _random_crop(value: Any, size: Any, *args: Any, **options: Any) -> Any:
    return _zeros(size, value._facts.dtype or "float32" if type(value) is StandIn else value.dtype)


def _whole_box(image_size: Any, *args: Any, **options: Any) -> Any:
    return (
        tensor([0, 0, 0]),
        tensor([int(image_size[0]), int(image_size[1]), -1]),
        _zeros((1, 1, 4)),
    )


def _parsed(serialized: Any, features: Any, *args: Any, **options: Any) -> Any:
    row, lead = tf_data.examples(features, "parse_example"), lead_of(serialized)
    return rows.each_leaf(lambda leaf: tensor(rows.stacked(leaf, *lead)), row) if lead else row


def _decode_raw(input_bytes: Any, out_type: Any, *args: Any, **options: Any) -> Any:
    return cast(input_bytes, out_type)


def _cond(pred: Any, true_fn: Any, false_fn: Any, **options: Any) -> Any:
    return true_fn() if pred else false_fn()


def _numpy_function(func: Any, inp: Any, Tout: Any, **options: Any) -> Any:
    results = func(*inp)
    return list(tf_data.tensors(results)) if isinstance(Tout, (list, tuple)) else tensor(results)


def _function(func: Any = None, *args: Any, **options: Any) -> Any:
    return unchanged if func is None else func


def _in_numpy(function: Any, x: Any, /, *args: Any, name: Any = None, **options: Any) -> Any:
    options = {
        key: tuple(each) if isinstance(each, list) else each for key, each in options.items()
    }
    is_joined = function in (np.stack, np.concatenate)
    return tensor(function([tensor(e) for e in x] if is_joined else tensor(x), *args, **options))


_ON_ARRAYS: dict[str, Callable[..., Any]] = {
    **{
        name: functools.partial(_in_numpy, getattr(np, same)) for name, same in _AS_IN_NUMPY.items()
    },
    "random.normal": lambda shape, *args, dtype=np.float32, **options: _zeros(shape, dtype),
    "zeros": _zeros,
    "ones": lambda *args, **options: _zeros(*args, **options) + True,
    "zeros_like": lambda x, dtype=None: _zeros(x.shape, dtype or x.dtype),
    "ones_like": lambda x, dtype=None: _zeros(x.shape, dtype or x.dtype) + True,
    "fill": lambda dims, value: tensor(np.full(tuple(dims), tensor(value))),
    "range": lambda *bounds, dtype=None: tensor(np.arange(*bounds).tolist(), dtype),
    "random.uniform": _uniform,
    "shape": lambda x, **options: tensor(list(np.shape(x)), np.int32),
    "transpose": lambda x, perm=None: tensor(np.transpose(np.asarray(x), perm)),
    "gather": lambda x, indices, axis=0: tensor(np.take(tensor(x).numpy(), indices, axis)),
    "where": lambda condition, x, y: tensor(np.where(condition, tensor(x), tensor(y))),
    "split": lambda x, count, axis=0: np.split(x, int(count), axis),
    "unstack": lambda x, num=None, axis=0: [tensor(e) for e in np.moveaxis(x.numpy(), axis, 0)],
    "pad": _pad,
    "slice": _slice,
    "image.central_crop": _central_crop,
    "image.extract_jpeg_shape": lambda contents: tensor(list(contents.shape)),
    "image.per_image_standardization": lambda image: _cast(image, np.float32),
    "image.rgb_to_grayscale": lambda images: _decoded(images, 1),
    "image.grayscale_to_rgb": lambda images: _decoded(images, 3),
    "image.sample_distorted_bounding_box": _whole_box,
    "image.stateless_sample_distorted_bounding_box": _whole_box,
}
_ON_STAND_INS_TOO: dict[str, Callable[..., Any]] = {
    **dict.fromkeys(("constant", "convert_to_tensor"), _constant),
    **dict.fromkeys(("cast", "dtypes.cast", "image.convert_image_dtype"), _cast),
    "image.resize_with_crop_or_pad": _to_size,
    **dict.fromkeys(("image.crop_to_bounding_box", "image.pad_to_bounding_box"), _to_box),
    **dict.fromkeys(("image.random_crop", "image.stateless_random_crop"), _random_crop),
    **dict.fromkeys(("io.parse_single_example", "io.parse_example"), _parsed),
    **dict.fromkeys(("numpy_function", "py_function"), _numpy_function),
    **{
        f"{home}.decode_{kind}": _decoded
        for home in ("io", "image")
        for kind in ("jpeg", "png", "image")
    },
    **{
        f"{home}.decode_and_crop_jpeg": lambda contents, crop_window, channels=0: _sized(
            _decoded(contents, channels), *crop_window[2:]
        )
        for home in ("io", "image")
    },
    "image.resize": _resize,
    "io.decode_raw": _decode_raw,
    "reshape": _reshape,
    "one_hot": _one_hot,
    "cond": _cond,
    "function": _function,
    "nest.map_structure": rows.each_leaf,
    "data.experimental.cardinality": lambda dataset: dataset.cardinality(),
}
_OTHERS = {
    "Tensor": Tensor,
    "TensorShape": Sizes,
    "TensorSpec": Spec,
    "io.FixedLenFeature": Spec,
    "data.Dataset": tf_data.StandInDataset,
    "data.TFRecordDataset": tf_data.of_unknown_rows("TFRecordDataset"),
    "data.TextLineDataset": tf_data.of_unknown_rows("TextLineDataset"),
    "data.AUTOTUNE": -1,
    "data.experimental.AUTOTUNE": -1,
}


def provide(name: str) -> Any:
    member = re.sub(r"^tensorflow\.(compat\.v[12]\.)?(math\.)?", "", name)
    if member.startswith("keras.datasets."):
        return keras.provide(member)
    if member.startswith(("io.gfile.", "gfile.")):
        return tf_files.MEMBERS.get(member.rpartition(".")[2])
    if _DTYPE.fullmatch(member) and member != "float8":
        return np.dtype(member).type
    if _KEEPS_TYPE.fullmatch(member):
        return lenient(name, _same, takes_stand_ins=True)
    if member in _ON_ARRAYS or member in _ON_STAND_INS_TOO:
        return lenient(
            name, {**_ON_ARRAYS, **_ON_STAND_INS_TOO}[member], member in _ON_STAND_INS_TOO
        )
    return _OTHERS.get(member)


def _same(x: Any, *args: Any, **options: Any) -> Any:
    return x
