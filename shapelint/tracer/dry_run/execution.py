"""Answers JAX's computations with placeholders instead of compiling and running them."""

from __future__ import annotations

import sys
import threading
import weakref
from contextlib import contextmanager
from itertools import compress
from typing import Any, Callable, Iterator, Sequence

from .. import jax_private
from ..devices import private as device_private
from ..devices.placement import Transfers, home, placed, result_shardings
from ..recording.tape import Tape
from . import arithmetic, compiled
from .deletions import Deletions
from .placeholders import Placeholders
from .plans import ResultPlan, is_small
from .preflight import Preflight


class _Thread(threading.local):
    computing = False


class Dry:
    def __init__(self, tape: Tape) -> None:
        self.placeholders = Placeholders()
        self.deletions = Deletions(tape)
        self.answered = 0
        self.lowers_for_cpu = True  # another target has its own check
        # Called with each new jaxpr, its operands and its `jit` parameters, before it is answered.
        self.inspectors: list[Callable[[Any, Sequence[Any], dict[str, Any]], None]] = []
        self._tape = tape
        self._thread = _Thread()
        self._counters_are_true = True  # the whole numbers that `jax.new_ref`s hold
        self._preflight = Preflight(tape, self.placeholders)
        self._plans: weakref.WeakKeyDictionary[Any, ResultPlan] = weakref.WeakKeyDictionary()

    @property
    def computing(self) -> bool:
        """Whether this thread is really computing the cheap part of an answer."""
        return self._thread.computing

    def install(self) -> None:
        jax_private.wrap_execution(self._wrap_execution)
        jax_private.wrap_unjitted_primitives(self._answer_primitive)
        self.deletions.install()
        Transfers(self.placeholders).install()
        compiled.install(self._make_result)

    def _make_result(self, aval: Any, sharding: Any) -> Any:
        self.answered += 1
        return self.placeholders.make(aval, sharding)

    def _wrap_execution(self, run: Any, without_executable: Any) -> Any:
        def answer(*args: Any, **params: Any) -> Any:
            if self._thread.computing:
                return run(*args, **params)
            self.answered += 1
            donated = params["donated_invars"]
            params["donated_invars"] = (False,) * len(donated)  # placeholders share their buffers
            with self._tape.muted():
                plan = self._plan(args, params)
                self.check_operands(plan, args)
                outputs = self._answer(plan, args, params, lambda: run(*args, **params)[0])
                self.donate(plan, args, donated)
            return without_executable(outputs)

        return answer

    def _plan(self, args: Sequence[Any], params: dict[str, Any]) -> ResultPlan:
        closed = params["jaxpr"]
        if closed not in self._plans:
            for inspect in self.inspectors:
                inspect(closed, args, params)
            plan = ResultPlan(closed)
            whole = sys.modules["jax"].jit(device_private.as_function(params))
            with self._really_computing():
                lower = (lambda: whole.lower(*args)) if self.lowers_for_cpu else None
                if not plan.always_run:
                    self._preflight.check(jax_private.open_jaxpr(closed), lower)
            self._plans[closed] = plan
        return self._plans[closed]

    def check_operands(self, plan: ResultPlan, args: Sequence[Any]) -> None:
        """Each operand that the computation uses must be a real array that is still alive."""
        for index, arg in enumerate(args):
            is_description = type(arg).__name__ == "ShapeDtypeStruct"
            if (is_description or self.deletions.holds(arg)) and plan.needs(index):
                self.deletions.check(arg)
                with self._really_computing():
                    sys.modules["jax"].jit(lambda x: x + 0)(arg)  # JAX says what is wrong

    def donate(self, plan: ResultPlan, args: Sequence[Any], donated: Sequence[bool]) -> None:
        if any(donated):
            given = [arg for i, arg in enumerate(args) if donated[i] and plan.needs(i)]
            self.deletions.donate(given, plan.outputs)

    @contextmanager
    def _really_computing(self) -> Iterator[None]:
        self._thread.computing = True
        try:
            with sys.modules["jax"].transfer_guard("allow"):
                yield
        finally:
            self._thread.computing = False

    def _answer(
        self, plan: ResultPlan, args: Sequence[Any], params: dict[str, Any], run: Any
    ) -> Any:
        placeholders = self.placeholders
        tiny = plan.always_run or plan.run_on_true_values or plan.fills
        true_values = tiny and not any(map(placeholders.is_marked, args))
        if plan.uses_counters:  # a change to one may be skipped, or made from a placeholder
            true_values = self._counters_are_true = self._counters_are_true and true_values
        shardings = result_shardings(args, params)
        if plan.fills and true_values and not jax_private.is_key(args[0]):
            with sys.modules["jax"].transfer_guard("allow"):
                fill = sys.modules["numpy"].asarray(args[0]).item()
            return [placeholders.make(plan.outputs[0], shardings[0], fill)]
        if plan.finite == [True] or (plan.keeps_truth and all(map(placeholders.is_all_true, args))):
            return [placeholders.make(plan.outputs[0], shardings[0], True)]
        if plan.always_run or (plan.run_on_true_values and true_values):
            jaxpr = jax_private.open_jaxpr(params["jaxpr"]) if plan.is_for_numpy else None
            outputs = self._with_numpy(jaxpr, plan.constants, args, shardings)
            return self._computed(run() if outputs is None else outputs, true_values)
        cheap = plan.cheap or [False] * len(plan.outputs)
        computed = iter(self.run_cheap_part(plan, args, list(compress(shardings, cheap))))
        return [
            next(computed) if is_cheap else placeholders.make(aval, sharding, is_finite or None)
            for aval, sharding, is_cheap, is_finite in zip(
                plan.outputs, shardings, cheap, plan.finite
            )
        ]

    def run_cheap_part(
        self, plan: ResultPlan, args: Sequence[Any], shardings: Sequence[Any] = ()
    ) -> list[Any]:
        if plan.run_cheap is None:
            return []
        operands = [arg for arg, used in zip(args, plan.used) if used]
        outputs = self._with_numpy(plan.cheap_for_numpy, plan.constants, operands, shardings)
        if outputs is None:
            with self._really_computing():
                outputs = list(plan.run_cheap(*operands))
                for index, sharding in enumerate(shardings):
                    outputs[index] = placed(outputs[index], sharding)
        return self._computed(outputs, not any(map(self.placeholders.is_marked, operands)))

    def _with_numpy(
        self, jaxpr: Any, constants: Sequence[Any], args: Sequence[Any], shardings: Sequence[Any]
    ) -> list[Any] | None:
        """None without a jaxpr, or if the program chose a device: JAX must place those results."""
        if jaxpr is None or any(shardings) or device_private.option("jax_default_device"):
            return None
        if not all(map(self._is_plain_array, (*constants, *args))):
            return None
        with sys.modules["jax"].transfer_guard("allow"):
            results = arithmetic.compute(jaxpr, constants, args)
            pairs = zip(jaxpr.outvars, results)
            return [jax_private.put_on_default_device(atom.aval, array) for atom, array in pairs]

    def _is_plain_array(self, arg: Any) -> bool:
        has_values = type(arg).__name__ != "ShapeDtypeStruct" and not self.deletions.holds(arg)
        return has_values and not device_private.is_committed(arg)

    def _computed(self, outputs: Sequence[Any], true_values: bool) -> list[Any]:
        if not true_values:
            for output in outputs:
                self.placeholders.mark(output)
        return list(outputs)

    def _answer_primitive(self, avals: Sequence[Any], args: Sequence[Any], run: Any) -> Any:
        for arg in args:
            self.deletions.check(arg)
        if all(map(is_small, avals)):
            return self._computed(run(), not any(map(self.placeholders.is_marked, args)))
        self.answered += 1
        with self._tape.muted():
            return [self.placeholders.make(aval, home(args)) for aval in avals]
