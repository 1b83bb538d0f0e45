"""Answers old JAX's `pmap` with placeholders. Newer JAX builds `pmap` on `jit`."""

from __future__ import annotations

import functools
import inspect
import sys
import weakref
from typing import Any, Callable, Sequence

from ..dry_run.execution import Dry
from ..dry_run.plans import ResultPlan
from ..recording.tape import Tape
from . import private

# Called with the description of a `pmap`, the jaxpr of one device, the operands and the results.
Observer = Callable[[Any, Any, Sequence[Any], Sequence[Any]], None]


class Pmaps:
    def __init__(self, tape: Tape, dry: Dry, observe: Observer) -> None:
        self._tape = tape
        self._dry = dry
        self._observe = observe
        self._split: Any = weakref.WeakValueDictionary()  # results, by id and mapped axis

    def install(self) -> None:
        private.wrap("interpreters.pxla", "stage_parallel_callable", self._stage)
        private.wrap("interpreters.pxla", "lower_parallel_callable", self._lower)
        private.wrap("interpreters.pxla", "PmapComputation.compile", self._compile)

    def _stage(self, stage: Any, call: Any, *args: Any, **kwargs: Any) -> Any:
        staged = stage(call, *args, **kwargs)
        vars(call)["shapelint_jaxpr"] = private.close(*staged[:2])
        return staged

    def _lower(self, lower: Any, *args: Any, **kwargs: Any) -> Any:
        computation = lower(*args, **kwargs)
        given = inspect.signature(lower).bind(*args, **kwargs).arguments
        vars(computation.compile_args["pci"])["shapelint_donated"] = given.get("donated_invars", ())
        return computation

    def _compile(self, compile_really: Any, computation: Any, *args: Any, **kwargs: Any) -> Any:
        call, shards = computation.compile_args["pci"], computation.compile_args["shards"]
        if call.devices is None:
            fits = shards.num_global_shards <= call.backend.device_count()
        else:
            fits = shards.num_global_shards == len(call.devices)
        plan = ResultPlan(call.shapelint_jaxpr)
        if self._dry.computing or plan.always_run or not fits:  # JAX says what does not fit
            return compile_really(computation, *args, **kwargs)
        really = functools.partial(compile_really, computation, *args, **kwargs)
        return _Executable(self._answer(call, plan), functools.lru_cache(maxsize=1)(really))

    def _answer(self, call: Any, plan: ResultPlan) -> Callable[..., list[Any]]:
        cheap = plan.cheap or [False] * len(plan.outputs)
        if plan.run_cheap is not None:
            plan.run_cheap, plan.cheap_for_numpy = _mapped(call, plan), None

        def answer(*args: Any) -> list[Any]:
            dry = self._dry
            dry.answered += 1
            with self._tape.muted():
                dry.check_operands(plan, args)
                computed = iter(dry.run_cheap_part(plan, args))
                results = [
                    next(computed) if is_cheap else dry.placeholders.make(_whole(call, aval, axis))
                    for aval, axis, is_cheap in zip(plan.outputs, call.out_axes, cheap)
                ]
                self._donate(call, plan, args, results)
            self._observe(call, call.shapelint_jaxpr, args, results)
            return results

        return answer

    def _donate(self, call: Any, plan: ResultPlan, args: Sequence[Any], results: Any) -> None:
        """Only an operand that is already split over the devices dies. Any other is copied."""
        donated = getattr(call, "shapelint_donated", ())
        given = [
            arg
            for index, (arg, axis, is_donated) in enumerate(zip(args, call.in_axes, donated))
            if is_donated and self._is_split(arg, axis) and plan.needs(index)
        ]
        self._dry.deletions.donate(given, results)
        for result, axis in zip(results, call.out_axes):
            self._split[id(result), axis] = result

    def _is_split(self, array: Any, axis: int | None) -> bool:
        is_replicated = type(getattr(array, "sharding", None)).__name__ == "PmapSharding"
        return (is_replicated and axis == 0) or self._split.get((id(array), axis)) is array


class _Executable:
    fingerprint = None

    def __init__(self, answer: Callable[..., list[Any]], compiled: Callable[[], Any]) -> None:
        self.call = self.unsafe_call = answer
        self._compiled = compiled

    def __getattr__(self, name: str) -> Any:
        """Only a real executable knows its cost and its text."""
        if name not in ("cost_analysis", "memory_analysis", "as_text", "runtime_executable"):
            raise AttributeError(name)
        return getattr(self._compiled(), name)

    def create_cpp_call(self, *_: Any) -> None:
        """Having none keeps JAX on the path through `call`."""


def _mapped(call: Any, plan: ResultPlan) -> Callable[..., Any]:
    """The counters and keys among the results, on every device."""
    in_axes = [axis for axis, used in zip(call.in_axes, plan.used) if used]
    out_axes = [axis for axis, cheap in zip(call.out_axes, plan.cheap) if cheap]
    function = private.on_one_device(call, plan.run_cheap, in_axes, out_axes)
    mapped = sys.modules["jax"].pmap(
        lambda _, *args: function(*args),
        call.axis_name,
        in_axes=(0, *in_axes),
        out_axes=out_axes,
        devices=call.devices,
    )
    # `pmap` wants an operand to map, and a constant result uses none.
    return functools.partial(mapped, sys.modules["numpy"].zeros(call.axis_size, "int32"))


def _whole(call: Any, aval: Any, axis: int | None) -> Any:
    if axis is None:
        return aval
    after = aval.shape[axis + private.keeps_mapped_axis(call) :]
    return aval.update(shape=(*aval.shape[:axis], call.axis_size, *after))
