"""Decides how much of a computation a dry trace really runs.

Counters, keys and small index arithmetic steer the program, so they are computed. Everything else
is answered with placeholders.
"""

from __future__ import annotations

import math
import sys
import weakref
from typing import Any, Iterator, Sequence

from .. import jax_private
from ..identity import identity
from .arithmetic import can_compute

MAX_EQUATIONS = 60
MAX_WHOLE_NUMBERS = 4096
MAX_FLOATS = 16
_LOOPS = {"scan", "while"}
_CALLS = {"jit", "pjit", "closed_call", "shard_map"}
_ON_REFERENCES = {"ReadEffect", "WriteEffect", "AccumEffect"}
_KEEPS_TRUTH = {
    *("and", "reduce_and", "broadcast_in_dim", "concatenate", "reshape", "squeeze"),
    "sharding_constraint",
}


def size(aval: Any) -> int:
    return math.prod(getattr(aval, "shape", ()))


def is_float(aval: Any) -> bool:
    return str(getattr(aval, "dtype", "")).startswith(("float", "bfloat", "complex"))


def is_small(aval: Any) -> bool:
    return size(aval) <= (MAX_FLOATS if is_float(aval) else MAX_WHOLE_NUMBERS)


def _equations(jaxpr: Any) -> Iterator[Any]:
    for equation in jaxpr.eqns:
        yield equation
        for _, inner in jax_private.inner_jaxprs(equation.params):
            yield from _equations(inner)


def _has_effects(equation: Any) -> bool:
    """A collective counts as an effect in JAX, but does nothing besides giving its result."""
    return any(type(effect).__name__ != "NamedAxisEffect" for effect in equation.effects)


def is_reference(aval: Any) -> bool:
    """Whether it is the type of a `jax.new_ref`, which computations change in place."""
    return hasattr(aval, "inner_aval")


def _only_counts(equation: Any) -> bool:
    """Whether its only effects are on references that hold small whole numbers."""
    references = [atom.aval for atom in equation.invars if is_reference(atom.aval)]
    effects = {type(effect).__name__ for effect in equation.effects}
    return bool(references) and all(map(_is_whole, references)) and effects <= _ON_REFERENCES


def _is_tiny(jaxpr: Any, most: int = MAX_EQUATIONS) -> bool:
    if any(size(variable.aval) > MAX_WHOLE_NUMBERS for variable in jaxpr.invars):
        return False
    for count, equation in enumerate(_equations(jaxpr)):
        if count >= most or equation.primitive.name in _LOOPS:
            return False
        if _has_effects(equation) and not _only_counts(equation):
            return False
        if any(size(variable.aval) > MAX_WHOLE_NUMBERS for variable in equation.outvars):
            return False
    return True


def _cheap_outputs(jaxpr: Any, cheap_inputs: Sequence[bool]) -> list[bool]:
    """The outputs that follow from small whole numbers alone."""
    cheap = {identity(variable) for variable, ok in zip(jaxpr.invars, cheap_inputs) if ok}
    cheap.update(identity(variable) for variable in jaxpr.constvars if is_small(variable.aval))

    def known(atom: Any) -> bool:
        return identity(atom) in cheap or jax_private.is_literal(atom)

    for equation in jaxpr.eqns:
        operands = [known(atom) for atom in equation.invars]
        name = equation.primitive.name
        if name in _CALLS and any(operands):
            inner = next(jax_private.inner_jaxprs(equation.params))[1]
            results = _cheap_outputs(inner, operands)
        elif all(operands) and name not in _LOOPS and not _has_effects(equation):
            results = [_is_whole(variable.aval) for variable in equation.outvars]
        else:
            continue
        cheap.update(identity(variable) for variable, ok in zip(equation.outvars, results) if ok)
    return [known(atom) and _is_whole(atom.aval) for atom in jaxpr.outvars]


def _finite_outputs(jaxpr: Any, finite_inputs: Sequence[bool]) -> list[bool]:
    """The outputs that say whether values are finite. Programs assert those."""
    if not any(str(getattr(atom.aval, "dtype", "")) == "bool" for atom in jaxpr.outvars):
        return [False] * len(jaxpr.outvars)
    finite = {identity(variable) for variable, ok in zip(jaxpr.invars, finite_inputs) if ok}
    for equation in jaxpr.eqns:
        name = equation.primitive.name
        operands = [identity(atom) in finite or _is_true(atom) for atom in equation.invars]
        if name in _CALLS:
            results = _finite_outputs(next(jax_private.inner_jaxprs(equation.params))[1], operands)
        else:
            results = [name == "is_finite" or (name in _KEEPS_TRUTH and all(operands))]
        finite.update(identity(variable) for variable, ok in zip(equation.outvars, results) if ok)
    return [identity(atom) in finite for atom in jaxpr.outvars]


def _is_true(atom: Any) -> bool:
    return jax_private.is_literal(atom) and str(atom.aval.dtype) == "bool" and bool(atom.val)


def _is_whole(aval: Any) -> bool:
    return is_small(aval) and not is_float(aval)


class ResultPlan:
    def __init__(self, closed: Any) -> None:
        jaxpr = jax_private.open_jaxpr(closed)
        self.outputs = [atom.aval for atom in jaxpr.outvars]
        names = [equation.primitive.name for equation in jaxpr.eqns[:2]]
        self.fills = names == ["broadcast_in_dim"] and [v.aval.shape for v in jaxpr.invars] == [()]
        given = [variable.aval for variable in (*jaxpr.constvars, *jaxpr.invars)]
        self.uses_counters = any(is_reference(aval) and _is_whole(aval) for aval in given)
        self.finite = _finite_outputs(jaxpr, [False] * len(jaxpr.invars))
        self.keeps_truth = _finite_outputs(jaxpr, [True] * len(jaxpr.invars)) == [True]
        tiny = _is_tiny(jaxpr) and all(map(is_small, self.outputs))
        random = tiny and any(e.primitive.name == "random_bits" for e in _equations(jaxpr))
        self.always_run = tiny and not any(map(is_float, self.outputs))
        self.run_on_true_values = tiny and not random
        self.cheap: Sequence[bool] = ()
        self.used: Sequence[bool] = ()
        self.run_cheap: Any = None
        self.constants = closed.consts
        self.is_for_numpy = tiny and can_compute(jaxpr)
        self.cheap_for_numpy: Any = None  # the jaxpr of `run_cheap`, if NumPy can compute it
        self._jaxpr = weakref.ref(jaxpr)  # plans are kept for as long as their jaxprs
        self._needed: Sequence[bool] = ()
        if not self.always_run and any(map(_is_whole, self.outputs)):
            self._slice(closed, jaxpr)

    def needs(self, operand: int) -> bool:
        """Whether any result or effect depends on that operand. JAX drops the others unseen."""
        self._needed = self._needed or jax_private.used_operands(self._jaxpr())
        return self._needed[operand]

    def _slice(self, closed: Any, jaxpr: Any) -> None:
        cheap = _cheap_outputs(jaxpr, [_is_whole(variable.aval) for variable in jaxpr.invars])
        if any(cheap):
            part, function, used = jax_private.slice_function(closed, cheap)
            if _is_tiny(part, 4 * MAX_EQUATIONS):
                self.cheap, self.used = cheap, used
                self.run_cheap = sys.modules["jax"].jit(function)
                self.cheap_for_numpy = part if can_compute(part) else None
