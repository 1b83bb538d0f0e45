"""Computes small jaxprs with NumPy, because XLA takes 10 to 100 ms to compile each.

Only what NumPy does to the same bits is here: moving numbers, comparing them, arithmetic on whole
numbers, and the hash behind random keys. Anything else is left to XLA.
"""

from __future__ import annotations

import sys
from typing import Any, Callable, Sequence

from .. import jax_private
from ..devices.private import devices_of

_CALLS = ("jit", "pjit")
_COMPARISONS = {
    "eq": "equal",
    "ne": "not_equal",
    "lt": "less",
    "le": "less_equal",
    "gt": "greater",
    "ge": "greater_equal",
}
_ON_WHOLE_NUMBERS = {
    "add": "add",
    "sub": "subtract",
    "mul": "multiply",
    "neg": "negative",
    "max": "maximum",
    "min": "minimum",
    "and": "bitwise_and",
    "or": "bitwise_or",
    "xor": "bitwise_xor",
    "not": "invert",
}
_ROTATIONS = ((13, 15, 26, 6), (17, 29, 16, 24))
_KEY_PARITY = 0x1BD11BDA


def can_compute(jaxpr: Any) -> bool:
    atoms = (*jaxpr.constvars, *jaxpr.invars, *jaxpr.outvars)
    return all(map(_kind, atoms)) and all(map(_is_exact, jaxpr.eqns))


def compute(jaxpr: Any, constants: Sequence[Any], operands: Sequence[Any]) -> list[Any]:
    """The results, as NumPy arrays, of a jaxpr for which `can_compute` holds."""
    numpy = sys.modules["numpy"]
    known = dict(zip((*jaxpr.constvars, *jaxpr.invars), (*constants, *operands)))

    def read(atom: Any) -> Any:
        """Converts only now, since a constant that is never read may be large."""
        array = atom.val if jax_private.is_literal(atom) else known[atom]
        return numpy.asarray(array).astype(atom.aval.dtype)

    with numpy.errstate(all="ignore"):  # whole numbers wrap round
        for equation in jaxpr.eqns:
            results = _apply(numpy, equation, list(map(read, equation.invars)))
            is_list = equation.primitive.multiple_results
            known.update(zip(equation.outvars, results if is_list else [results]))
        return list(map(read, jaxpr.outvars))


def _kind(atom: Any) -> str:
    """NumPy's letter for a plain dtype. Empty for keys, references, bfloat16 and the like."""
    dtype: Any = getattr(atom.aval, "dtype", None)
    is_plain = type(atom.aval).__name__ == "ShapedArray" and getattr(dtype, "isbuiltin", 0) == 1
    return str(dtype.kind) if is_plain and dtype.kind in "biuf" else ""


def _is_exact(equation: Any) -> bool:
    name, params = equation.primitive.name, equation.params
    atoms = (*equation.invars, *equation.outvars)
    kinds = set(map(_kind, atoms))
    is_one_dtype = "" not in kinds and len({atom.aval.dtype for atom in atoms}) == 1
    if "" in kinds or params.get("sharding") or params.get("out_sharding"):
        return False
    if name in _CALLS:
        is_placed = any(map(devices_of, (*params["in_shardings"], *params["out_shardings"])))
        return not is_placed and can_compute(jax_private.open_jaxpr(params["jaxpr"]))
    if name in _ON_WHOLE_NUMBERS or name == "shift_right_logical":
        return is_one_dtype and "f" not in kinds
    if name == "convert_element_type":  # XLA has its own way with a float that does not fit
        return is_one_dtype or _kind(equation.invars[0]) != "f"
    if name == "reshape":
        return len(equation.invars) == 1 and params["dimensions"] is None
    return name in _COMPARISONS or name in _OTHERS


def _apply(numpy: Any, equation: Any, operands: list[Any]) -> Any:
    name, params = equation.primitive.name, equation.params
    if name in _CALLS:
        return compute(jax_private.open_jaxpr(params["jaxpr"]), params["jaxpr"].consts, operands)
    if name in _OTHERS:
        return _OTHERS[name](numpy, {**params, "to": equation.outvars[0].aval.shape}, *operands)
    return getattr(numpy, _COMPARISONS.get(name) or _ON_WHOLE_NUMBERS[name])(*operands)


def _spread(numpy: Any, array: Any, axes: Sequence[int], shape: Sequence[int]) -> Any:
    """`array` repeated to `shape`, in which its own axes are `axes`."""
    sizes = dict(zip(axes, array.shape))
    in_order = array.transpose(sorted(range(array.ndim), key=lambda axis: axes[axis]))
    return numpy.broadcast_to(in_order.reshape([sizes.get(i, 1) for i in range(len(shape))]), shape)


def _iota(numpy: Any, params: dict[str, Any]) -> Any:
    shape, axis = params["to"], params["dimension"]
    return _spread(numpy, numpy.arange(shape[axis]), [axis], shape)


def _iota_in_two_words(numpy: Any, params: dict[str, Any]) -> Any:
    high = numpy.zeros(params["to"], "uint32")
    return high, numpy.arange(high.size).reshape(high.shape)


def _slice(numpy: Any, params: dict[str, Any], array: Any) -> Any:
    strides = params["strides"] or [1] * array.ndim
    return array[tuple(map(slice, params["start_indices"], params["limit_indices"], strides))]


def _dynamic_slice(numpy: Any, params: dict[str, Any], array: Any, *starts: Any) -> Any:
    """A start is moved so that the slice fits."""
    sizes = params["to"]
    moved = [max(0, min(int(at), n - size)) for at, n, size in zip(starts, array.shape, sizes)]
    return array[tuple(slice(at, at + size) for at, size in zip(moved, sizes))]


def _select(numpy: Any, params: dict[str, Any], which: Any, *cases: Any) -> Any:
    chosen = cases[0]
    for index, case in enumerate(cases[1:], 1):
        chosen = numpy.where(which >= index, case, chosen)
    return chosen


def _shift_right(numpy: Any, params: dict[str, Any], array: Any, by: Any) -> Any:
    """With zeros coming in, also for a negative number. A shift by all bits or more gives 0."""
    unsigned = f"u{array.itemsize}"
    array, by = array.astype(unsigned), by.astype(unsigned)
    return numpy.where(by < 8 * array.itemsize, array >> by, numpy.zeros((), unsigned))


def _threefry(numpy: Any, params: dict[str, Any], *operands: Any) -> Any:
    """Threefry-2x32 with 20 rounds, from Salmon et al., "Parallel random numbers" (2011)."""
    word = numpy.uint32
    first, second, left, right = operands
    keys = (first, second, first ^ second ^ word(_KEY_PARITY))
    left, right = left + keys[0], right + keys[1]
    for turn in range(1, 6):
        for bits in _ROTATIONS[(turn - 1) % 2]:
            left = left + right
            right = ((right << word(bits)) | (right >> word(32 - bits))) ^ left
        left, right = left + keys[turn % 3], right + keys[(turn + 1) % 3] + word(turn)
    return [numpy.broadcast_to(half, params["to"]) for half in (left, right)]


# Each takes NumPy, the parameters with the first result's shape as "to", and the operands.
_OTHERS: dict[str, Callable[..., Any]] = {
    "stage": lambda numpy, params, array: array,
    "convert_element_type": lambda numpy, params, array: array,  # as `read` converts it
    "reshape": lambda numpy, params, array: array.reshape(params["to"]),
    "squeeze": lambda numpy, params, array: array.reshape(params["to"]),
    "transpose": lambda numpy, params, array: array.transpose(params["permutation"]),
    "broadcast_in_dim": lambda numpy, params, array: _spread(
        numpy, array, params["broadcast_dimensions"], params["to"]
    ),
    "concatenate": lambda numpy, params, *parts: numpy.concatenate(parts, params["dimension"]),
    "stack": lambda numpy, params, *parts: numpy.stack(parts, params["axis"]),
    "unstack": lambda numpy, params, array: list(numpy.moveaxis(array, params["axis"], 0)),
    "split": lambda numpy, params, array: numpy.split(
        array, numpy.cumsum(params["sizes"])[:-1], params["axis"]
    ),
    "iota": _iota,
    "iota_2x32_shape": _iota_in_two_words,
    "slice": _slice,
    "dynamic_slice": _dynamic_slice,
    "select_n": _select,
    "shift_right_logical": _shift_right,
    "threefry2x32": _threefry,
}
