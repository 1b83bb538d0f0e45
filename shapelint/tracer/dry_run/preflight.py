"""Makes the checks that JAX makes when it compiles and runs, which a dry trace does not do."""

from __future__ import annotations

import math
import re
import sys
import warnings
from typing import Any, Callable, Iterator

from .. import jax_private
from ..recording.tape import Tape
from .placeholders import Placeholders

_CALLBACKS = {"pure_callback", "io_callback", "debug_callback"}
# Common ones whose rule for each platform takes every dtype.
_ALWAYS_LOWERED = {
    *("dot_general", "conv_general_dilated", "cumsum", "scatter-add", "threefry2x32"),
    *("device_put", "logistic", "erfc", "select_and_scatter_add", "empty"),
}
_MAX_CALLBACK_ELEMENTS = 1 << 24
# Whatever else a callback raises, placeholder values may have caused.
_CALLBACK_FAULT = re.compile(
    r"Incorrect output|Mismatched number of outputs|\b(Name|Attribute|Type)Error: "
)
# Their equations may never run, or need the axis names around them.
_CLOSED = {"cond", "while", "shard_map", "xla_pmap", "pallas_call"}


class Preflight:
    def __init__(self, tape: Tape, placeholders: Placeholders) -> None:
        self._tape = tape
        self._placeholders = placeholders
        self._general: set[Any] = set()  # the primitives with one rule for every platform
        self._lowerable: dict[Any, bool] = {}

    def check(self, jaxpr: Any, lower_whole: Callable[[], Any] | None) -> None:
        """Raise JAX's own error if `jaxpr` cannot be lowered, or a callback breaks its promise.

        Lowering is slow, so each doubtful operation is tried alone, once for its dtypes.
        """
        for equation, always_runs in _equations(jaxpr):
            if equation.primitive.name in _CALLBACKS:
                if always_runs:
                    self._call(equation)
            elif lower_whole is not None and not self._is_lowerable(equation):
                lower, lower_whole = lower_whole, None
                lower()  # passes if the operation is dead code

    def _is_lowerable(self, equation: Any) -> bool:
        primitive = equation.primitive
        if primitive.name in _ALWAYS_LOWERED or primitive in self._general:
            return True
        general, by_platform = jax_private.lowering_rules(primitive)
        if general and not by_platform and primitive.name != "pallas_call":
            self._general.add(primitive)
            return True
        if not general and not by_platform:
            self._tape.sections["never_lowered"].append(primitive.name)
        dtypes = tuple(getattr(atom.aval, "dtype", None) for atom in equation.invars)
        key = (primitive, dtypes, bool(equation.params.get("interpret")))
        if key not in self._lowerable:
            self._lowerable[key] = not _is_refused(equation)
        return self._lowerable[key]

    def _call(self, equation: Any) -> None:
        avals = [atom.aval for atom in (*equation.invars, *equation.outvars)]
        if sum(math.prod(aval.shape) for aval in avals) > _MAX_CALLBACK_ELEMENTS:
            return
        jax = sys.modules["jax"]
        operands = [self._placeholders.make(atom.aval) for atom in equation.invars]
        try:
            jax.block_until_ready(jax.jit(_alone(equation))(*operands))
            jax.effects_barrier()
        except Exception as error:
            jax_private.forget_effects()
            if _CALLBACK_FAULT.search(str(error)):
                raise


def _equations(jaxpr: Any, always_runs: bool = True) -> Iterator[tuple[Any, bool]]:
    for equation in jaxpr.eqns:
        name = equation.primitive.name
        inner = [] if name == "pallas_call" else list(jax_private.inner_jaxprs(equation.params))
        if not inner:
            yield equation, always_runs
        for _, body in inner:
            yield from _equations(body, always_runs and name not in _CLOSED)


def _alone(equation: Any) -> Callable[..., Any]:
    return lambda *operands: equation.primitive.bind(*operands, **equation.params)


def _is_refused(equation: Any) -> bool:
    jax = sys.modules["jax"]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            types = [jax.ShapeDtypeStruct(v.aval.shape, v.aval.dtype) for v in equation.invars]
            jax.jit(_alone(equation)).lower(*types)
    except Exception as error:  # out of its context, an operation may fail for other reasons
        return isinstance(error, (NotImplementedError, KeyError)) or "upported" in str(error)
    return False
