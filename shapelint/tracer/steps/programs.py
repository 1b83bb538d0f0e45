"""Describes each jaxpr once, with the user's lines and the pass that each equation is part of."""

from __future__ import annotations

import marshal
import sys
import weakref
from typing import Any, Callable

from .. import jax_private
from ..identity import identity
from ..recording.jaxprs import plain_param
from ..recording.stacks import NO_STACK
from ..recording.tape import Tape
from ..recording.values import dtype_of, shape_of
from . import private

MAX_EQUATIONS = 400_000
_KEPT_PARAMS = {
    *("axes", "axis", "axis_name", "broadcast_dimensions", "dimension", "dimensions", "reverse"),
    *("dimension_numbers", "permutation", "slice_sizes", "padding_config", "sizes", "length"),
    *("start_indices", "limit_indices", "strides", "body_nconsts", "cond_nconsts", "name"),
    *("padding", "window_strides", "window_dimensions", "lhs_dilation", "rhs_dilation"),
}
_BODIES = ("jaxpr", "call_jaxpr", "fun_jaxpr", "body_jaxpr", "branches")
_EFFECTS = ("callback", "debug", "swap", "addupdate", "outfeed", "outside_call")


class TooLong(Exception):
    """The program has more equations than are worth keeping."""


class Programs:
    """`hold(array)` numbers an array that a jaxpr closes over."""

    def __init__(self, tape: Tape, hold: Callable[[Any], int]) -> None:
        self._tape = tape
        self._hold = hold
        self._known: dict[int, tuple[Any, int]] = {}
        self._by_content: dict[bytes, int] = {}
        self._stacks: dict[Any, int] = {}
        self._equations = 0
        self.differentiates: list[bool] = []  # by number: it has a backward pass

    def number(self, closed: Any) -> int:
        known = self._known.get(identity(closed))
        if known is not None and known[0]() is closed:
            return known[1]
        number = self.number_by_content(
            jax_private.open_jaxpr(closed), getattr(closed, "consts", ())
        )
        self._known[identity(closed)] = (weakref.ref(closed), number)
        return number

    def number_by_content(self, jaxpr: Any, consts: Any = ()) -> int:
        """A function that is traced anew at each step is still one program."""
        described, differentiates = self._describe(jaxpr, consts)
        table = self._tape.sections["step_programs"]
        number = self._by_content.setdefault(marshal.dumps(described, 2), len(table))
        if number == len(table):
            table.append(described)
            self.differentiates.append(differentiates)
            self._equations += len(jaxpr.eqns)
            if self._equations > MAX_EQUATIONS:
                raise TooLong
        return number

    def _describe(self, jaxpr: Any, consts: Any) -> tuple[tuple[Any, ...], bool]:
        slots: dict[int, int] = {}
        types: list[int] = []
        numbers: list[tuple[int, float]] = []
        held: list[tuple[int, int]] = []
        type_ids: dict[int, int] = {}  # JAX shares most of its abstract values

        def define(variable: Any) -> int:
            aval, slots[identity(variable)] = variable.aval, len(types)
            if identity(aval) not in type_ids:
                type_ids[identity(aval)] = self._tape.values.type_id_of(aval)
            types.append(type_ids[identity(aval)])
            return len(types) - 1

        def constant(atom: Any, value: Any) -> int:
            slot = define(atom)
            number = None if hasattr(value, "sharding") else scalar(value)
            if number is not None:
                numbers.append((slot, number))
            elif not jax_private.is_tracer(value):
                held.append((slot, self._hold(value)))
            return slot

        def read(atom: Any) -> int:
            slot = slots.get(identity(atom))
            if slot is not None:
                return slot
            return constant(atom, atom.val) if jax_private.is_literal(atom) else define(atom)

        for variable, value in zip(jaxpr.constvars, consts):
            constant(variable, value)
        inputs = [define(variable) for variable in jaxpr.invars]
        equations, differentiates = [], False
        for equation in jaxpr.eqns:
            name, source = equation.primitive.name, equation.source_info
            params = self._params(name, equation.params) if equation.params else {}
            if equation.effects and any(word in name for word in _EFFECTS):
                params["effect"] = True
            phase = 0 if source is None else private.phase_of(source.name_stack)
            stack = NO_STACK if source is None else self._stack(source.traceback)
            differentiates = differentiates or phase >= private.BACKWARD
            for body in params.get("bodies", ()):
                differentiates = differentiates or self.differentiates[body]
            operands = [read(atom) for atom in equation.invars]
            results = [define(variable) for variable in equation.outvars]
            equations.append((name, operands, results, params, stack, phase))
        outputs = [read(atom) for atom in jaxpr.outvars]
        names = private.argument_names(jaxpr)
        return (types, inputs, outputs, numbers, held, equations, names), differentiates

    def _params(self, name: str, params: dict[str, Any]) -> dict[str, Any]:
        kept = {}
        for key, param in params.items():
            if key in _KEPT_PARAMS:
                kept[key] = plain_param(param)
            elif key in _BODIES:
                bodies = param if type(param) is tuple else (param,)
                if all(jax_private.open_jaxpr(body) is not None for body in bodies):
                    kept["bodies"] = [self.number(body) for body in bodies]
        if name == "scan":
            kept["constants"], kept["carried"] = private.loop_counts(params)
        elif name in ("shard_map", "xla_pmap"):
            kept.update(private.device_axes(name, params))
        return kept

    def _stack(self, traceback: Any) -> int:
        if traceback is None:
            return NO_STACK
        stack = self._stacks.get(traceback)
        if stack is None:
            frames = private.own_frames(traceback)
            stack = self._stacks[traceback] = self._tape.stacks.extend(NO_STACK, frames)
        return stack


def scalar(thing: Any) -> float | None:
    """Its value, if it is one real number. JSON has no infinity, so a huge number stands for it."""
    if not isinstance(thing, (int, float)):
        is_real = dtype_of(thing).startswith(("bool", "int", "uint", "float", "bfloat"))
        if shape_of(thing) or not is_real or jax_private.is_tracer(thing):
            return None
    if hasattr(thing, "sharding"):
        with sys.modules["jax"].transfer_guard("allow"):
            thing = sys.modules["numpy"].asarray(thing)
    number = float(thing)
    return max(-1e300, min(number, 1e300)) if number == number else None
