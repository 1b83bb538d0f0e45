"""Records the jaxprs of JAX's own functions, such as `jnp.matmul`, once each."""

from __future__ import annotations

from typing import Any

from .. import jax_private
from ..identity import identity
from .tape import Tape

MAX_EQUATIONS = 200
_KEPT_PARAMS = {
    "axes",
    "axis",
    "broadcast_dimensions",
    "dimension",
    "dimension_numbers",
    "dimensions",
    "feature_group_count",
    "limit_indices",
    "mode",
    "num_carry",
    "num_consts",
    "permutation",
    "slice_sizes",
    "start_indices",
    "strides",
    "window_strides",
}


def plain_params(params: dict[str, Any]) -> dict[str, Any]:
    return {name: plain_param(param) for name, param in params.items() if name in _KEPT_PARAMS}


def plain_param(param: Any) -> Any:
    if isinstance(param, (tuple, list)):
        return [item if type(item) is int else plain_param(item) for item in param]
    if param is None:
        return None
    return int(param) if hasattr(param, "__index__") else str(param)


class Jaxprs:
    def __init__(self, tape: Tape) -> None:
        self._tape = tape
        self._numbers: dict[int, tuple[Any, int]] = {}

    def number(self, jaxpr: Any) -> int:
        """Its place in the record, or -1 if it is too long to keep."""
        if len(jaxpr.eqns) > MAX_EQUATIONS:
            return -1
        if identity(jaxpr) not in self._numbers:
            described = self._describe(jaxpr)
            table = self._tape.sections["jaxprs"]
            self._numbers[identity(jaxpr)] = (jaxpr, len(table))
            table.append(described)
        return self._numbers[identity(jaxpr)][1]

    def _describe(self, jaxpr: Any) -> tuple[Any, ...]:
        slots: dict[int, int] = {}
        types: list[int] = []

        def slot(atom: Any) -> int:
            if slots.setdefault(identity(atom), len(types)) == len(types):
                types.append(self._tape.values.type_id_of(atom.aval))
            return slots[identity(atom)]

        inputs = [slot(variable) for variable in jaxpr.invars]
        equations = []
        for equation in jaxpr.eqns:
            params = plain_params(equation.params)
            for role, inner in jax_private.inner_jaxprs(equation.params):
                if role in ("jaxpr", "call_jaxpr") and equation.primitive.name != "scan":
                    params["jaxpr"] = self.number(inner)
            operands = [slot(atom) for atom in equation.invars]
            results = [slot(variable) for variable in equation.outvars]
            equations.append((equation.primitive.name, operands, results, params))
        return types, inputs, [slot(atom) for atom in jaxpr.outvars], equations
