"""Records each JAX operation as the program asked for it, before any transform rewrites it."""

from __future__ import annotations

import sys
from types import FrameType
from typing import Any, Sequence

from .. import jax_private
from .bodies import Bodies
from .jaxprs import Jaxprs, plain_params
from .stacks import JAX, LIBRARY, USER, outward
from .tape import Tape
from .trees import is_array
from .values import UNKNOWN

# How many operands and results one line may record. A traced loop is a model's layers, and is
# kept whole; an eager loop is mostly the same step again.
_TRACED_BUDGET = 6_000
_EAGER_BUDGET = 150
_UNDECIDED, _PROGRAM, _TRANSFORM = range(3)
_HOOKS = ("recorded_bind", "recorded_run")


class Operations:
    def __init__(self, tape: Tape, bodies: Bodies) -> None:
        self._tape = tape
        self._bodies = bodies
        self._jaxprs = Jaxprs(tape)
        self._primals: dict[Any, Any] = {}
        self._verdicts: dict[str, int] = {}

    def install(self) -> None:
        jax_private.wrap_bind(self._wrap_bind)
        jax_private.wrap_execution(self._wrap_execution)
        jax_private.on_loss(self._loss)
        jax_private.on_differentiated(self._differentiated)

    def _wrap_bind(self, bind: Any) -> Any:
        tape = self._tape

        def recorded_bind(primitive: Any, /, *args: Any, **params: Any) -> Any:
            result = bind(primitive, *args, **params)
            if tape.recording and self._asked_by_program(caller := sys._getframe(1)):
                results = result if primitive.multiple_results else [result]
                tape.attempt(self._record, caller, primitive.name, args, results, params)
            return result

        return recorded_bind

    def _wrap_execution(self, run: Any, _: Any) -> Any:
        tape = self._tape

        def recorded_run(*args: Any, **params: Any) -> Any:
            result = run(*args, **params)
            if tape.recording and self._asked_by_program(caller := sys._getframe(1)):
                tape.attempt(self._record, caller, "jit", args, result[0], params)
            return result

        return recorded_run

    def _asked_by_program(self, frame: FrameType | None) -> bool:
        verdicts = self._verdicts
        while frame is not None:
            code = frame.f_code
            verdict = verdicts.get(code.co_filename)
            if verdict is None:
                verdict = verdicts[code.co_filename] = self._verdict(code.co_filename)
            if verdict != _UNDECIDED:
                return verdict == _PROGRAM
            if code.co_name in _HOOKS:
                return False
            frame = frame.f_back
        return True

    def _verdict(self, filename: str) -> int:
        """Who is at work, if the nearest frame that tells is in this file."""
        owner = self._tape.files.owner(filename)
        if owner == JAX and jax_private.is_machinery(filename):
            return _TRANSFORM
        return _PROGRAM if owner in (USER, LIBRARY) else _UNDECIDED

    def _record(
        self,
        caller: FrameType,
        name: str,
        args: Sequence[Any],
        results: Sequence[Any],
        params: dict[str, Any],
    ) -> None:
        tape, values = self._tape, self._tape.values
        operands = [arg for arg in args if is_array(arg) or isinstance(arg, (int, float, complex))]
        if not isinstance(results, (list, tuple)):
            results = list(results)
        types = tuple(map(values.type_id_of, results))
        stack = tape.stacks.here(caller)
        key = (stack, name, types, tape.signature(operands[:8]))
        traced = bool(results) and jax_private.is_staged(results[0])
        cost = len(operands) + len(results)
        outputs = tape.repeat(key, cost, _TRACED_BUDGET if traced else _EAGER_BUDGET)
        if outputs is None:
            inputs = list(map(values.of, operands))
            outputs = list(map(values.new, types))
            described = plain_params(params)
            self._describe_functions(name, params, len(inputs), described)
            name = str(params.get("name", name)) if name in ("jit", "pjit") else name
            tape.add_operation("jax", name, stack, inputs, outputs, described)
            tape.remember(key, outputs)
        else:
            tape.shared.update(outputs)
        for result, output in zip(results, outputs):
            values.name(result, output)

    def _describe_functions(
        self, name: str, params: dict[str, Any], operands: int, described: dict[str, Any]
    ) -> None:
        """Link to the recorded function that this operation calls, or else to its jaxpr."""
        if name == "custom_jvp_call":
            primal = jax_private.primal_jaxpr(outward(sys._getframe()), self._primals)
            if primal is not None:
                described["jaxpr"] = self._jaxprs.number(primal)
        value_of = self._bodies.value_of
        for role, jaxpr in jax_private.inner_jaxprs(params):
            arguments = list(map(value_of, jaxpr.invars))
            results = list(map(value_of, jaxpr.outvars))
            if role == "cond_jaxpr":  # a loop's test takes its own constants, then the carry
                constants = params["cond_nconsts"]
                arguments[constants:constants] = [UNKNOWN] * params["body_nconsts"]
                results = []
            if {*arguments, *results} - {UNKNOWN}:
                arguments[:0] = [UNKNOWN] * (operands - len(arguments))
                described.setdefault("functions", []).append((arguments, results))
            elif name in ("jit", "pjit"):
                described["jaxpr"] = self._jaxprs.number(jaxpr)

    def _loss(self, loss: Any) -> None:
        if self._tape.recording:
            self._tape.attempt(self._record_loss, loss)

    def _differentiated(self, array: Any) -> None:
        if self._tape.recording and is_array(array):
            self._tape.attempt(self._record_differentiated, array)

    def _record_differentiated(self, array: Any) -> None:
        tape = self._tape
        if tape.repeat((tape.stacks.here(), "differentiated"), 1, _TRACED_BUDGET) is None:
            tape.sections["differentiated"].append(tape.values.of(array))

    def _record_loss(self, loss: Any) -> None:
        tape = self._tape
        stack = tape.stacks.here()
        if is_array(loss) and tape.repeat((stack, "loss"), 1, 4) is None:
            tape.sections["losses"].append((stack, tape.values.of(loss)))
