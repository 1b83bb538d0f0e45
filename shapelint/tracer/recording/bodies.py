"""Joins a traced function to its caller: arguments to operands, results to what it returned."""

from __future__ import annotations

import functools
import inspect
import sys
import weakref
from types import FrameType
from typing import Any, Iterable, Sequence

from .. import jax_private
from ..identity import identity
from .stacks import outward
from .tape import Tape
from .trees import is_array
from .values import UNKNOWN, Shape, dtype_of, shape_of

_MAX_OPEN = 256


class _Body:
    def __init__(self) -> None:
        self.tracers: list[Any] = []  # weak references
        self.avals: list[Any] = []
        self.values: list[int] = []  # made once the program uses an argument


class Bodies:
    def __init__(self, tape: Tape) -> None:
        self._tape = tape
        self._open: dict[int, _Body] = {}
        self._variables: dict[int, tuple[Any, int]] = {}
        self._last_partial: Any = lambda: None
        self.unwound: list[FrameType] = []  # the frames of a crash, innermost first

    def install(self) -> None:
        jax_private.on_trace_argument(self._argument)
        jax_private.on_trace_end(self._end)

    def value_of(self, variable: Any) -> int:
        """The value behind an input or output variable of a recorded function's jaxpr."""
        entry = self._variables.get(identity(variable))
        return UNKNOWN if entry is None else entry[1]

    def _argument(self, trace: Any, tracer: Any, first: bool) -> None:
        if not self._tape.recording:
            return
        if not hasattr(trace, "invars") and self._last_partial() is not trace:
            first, self._last_partial = True, weakref.ref(trace)
        if first:
            if len(self._open) > _MAX_OPEN:  # traces that failed, or that never say they ended
                self._open.pop(next(iter(self._open)), None)
            self._open.pop(identity(trace), None)
            self._open[identity(trace)] = _Body()
        body = self._open.get(identity(trace))
        if body is not None:
            self._tape.values.name(tracer, functools.partial(self._use, body, len(body.avals)))
            body.tracers.append(weakref.ref(tracer))
            body.avals.append(tracer.aval)

    def _use(self, body: _Body, index: int) -> int:
        if not body.values:
            values = self._tape.values
            body.values = [values.new(values.type_id_of(aval)) for aval in body.avals]
            operands = _find_operands(body, self.unwound or outward(sys._getframe()))
            for value, operand in zip(body.values, operands):
                if operand is not None:
                    self._tape.add_operation("link", "enter", -1, [values.of(operand)], [value], {})
        return body.values[index]

    def _end(self, trace: Any, returned: Sequence[Any], jaxpr: Any) -> None:
        body = self._open.pop(identity(trace), None)
        if self._tape.recording:
            self._tape.attempt(self._close, body if trace.invars else None, returned, jaxpr)

    def _close(self, body: _Body | None, returned: Sequence[Any], jaxpr: Any) -> None:
        tape = self._tape
        if not (body and body.values) and not any(map(tape.values.is_named, returned)):
            return  # one of JAX's own functions
        if body is not None:
            self._use(body, 0)
        results = [tape.values.of(tracer) for tracer in returned]
        arguments = body.values if body else []
        for variable, value in (*zip(jaxpr.outvars, results), *zip(jaxpr.invars, arguments)):
            self._variables[identity(variable)] = (variable, value)
        tape.sections["bodies"].append((tape.stacks.here(), arguments, results))


def _find_operands(body: _Body, frames: Iterable[FrameType]) -> list[Any]:
    """The nearest call whose arrays fit the body's arguments, in order.

    An unfinished function has no equation yet, so only the stack knows what it was given.
    """
    own = {identity(tracer()) for tracer in body.tracers}
    wanted = [(shape_of(aval), dtype_of(aval)) for aval in body.avals]
    leaves_of = sys.modules["jax"].tree_util.tree_leaves
    outside = sharded = False
    for frame in frames:
        sharded = sharded or jax_private.splits_across_devices(frame.f_code.co_filename)
        outside = outside or jax_private.starts_trace(frame.f_code.co_filename)
        if not outside:
            continue
        try:
            leaves = [leaf for leaf in leaves_of(_arguments(frame)) if is_array(leaf)]
        except Exception:  # a container that cannot be flattened holds no operands
            continue
        if leaves and not any(_is_inside(leaf, own) for leaf in leaves):
            operands = _match(wanted, leaves, sharded)
            if operands is not None:
                return operands
    return []


def _arguments(frame: FrameType) -> list[Any]:
    code = frame.f_code
    count = code.co_argcount + code.co_kwonlyargcount
    count += bool(code.co_flags & inspect.CO_VARARGS) + bool(code.co_flags & inspect.CO_VARKEYWORDS)
    if not count:
        return []
    variables = frame.f_locals
    return [variables.get(name) for name in code.co_varnames[:count]]


def _is_inside(leaf: Any, own: set[int]) -> bool:
    while leaf is not None and identity(leaf) not in own:
        leaf, _ = jax_private.unwrap(leaf)
    return leaf is not None


def _match(wanted: list[tuple[Shape, str]], leaves: list[Any], sharded: bool) -> list[Any] | None:
    operands: list[Any] = []
    position = 0
    for shape, dtype in wanted:
        last = len(leaves) if shape else min(position + 1, len(leaves))
        found = next(
            (i for i in range(position, last) if _fits(shape, dtype, leaves[i], sharded)), None
        )
        if found is None and shape:
            return None
        operands.append(None if found is None else leaves[found])  # scalars may be Python's
        position = position if found is None else found + 1
    return operands if any(operand is not None for operand in operands) else None


def _fits(inner: Shape, dtype: str, leaf: Any, sharded: bool) -> bool:
    """Equal, or as `scan`, `pmap` or `shard_map` cut it."""
    outer = shape_of(leaf)
    if type(leaf).__name__ == "ShapeDtypeStruct" or dtype[:3] != dtype_of(leaf)[:3]:
        return False
    if len(outer) == len(inner):
        return all(o == i or (sharded and i and o % i == 0) for o, i in zip(outer, inner))
    return any(outer[:axis] + outer[axis + 1 :] == inner for axis in range(len(outer)))
