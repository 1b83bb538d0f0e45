"""Chooses a warm tracer for each job, from what its program imported last time, or none."""

import os
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import takewhile
from typing import TYPE_CHECKING

from shapelint.worker.job import Outcome, Tier
from shapelint.worker.launch import LaunchPlan
from shapelint.worker.warm.messages import Answer, Import, Order, Setback

if TYPE_CHECKING:
    from shapelint.worker.warm.handle import WarmTracer

_SWITCH = "SHAPELINT_WARM"
_MAX_IDLE = 4  # each holds some hundreds of megabytes
_MAX_TRIES = 3
_COLD_AFTER_FAILURE = 20


@dataclass
class _Program:
    imports: tuple[Import, ...] | None = None  # those of its last trace
    has_doubted: bool = False
    cold_traces: int = 0  # still to come, after a tracer has failed it
    fits: "WarmTracer | None" = None  # gave its last trace
    avoided: set[str] = field(default_factory=set)  # with all that it imports after them

    def learn(self, answer: Answer, tracer: "WarmTracer") -> None:
        self.fits = tracer if isinstance(answer.result, Outcome) else None
        if answer.result is Setback.FAILED:
            self.cold_traces = _COLD_AFTER_FAILURE
        if answer.result is Setback.DOUBT:
            self.has_doubted = True
            self.avoided.add(answer.module)
        if answer.asked is not None:
            self.imports = tuple(takewhile(lambda i: i.module not in self.avoided, answer.asked))

    def can_use(self, tracer: "WarmTracer") -> bool:
        """A wrong yes costs only time, since the trace itself notices what does not fit."""
        foreign = tracer.imports.difference(self.imports or ())
        if tracer is self.fits or not foreign:
            return True
        is_particular = self.has_doubted or any(each.has_settings for each in self.imports or ())
        return not is_particular and all(each.suits_any_program for each in foreign)


@dataclass
class _Kind:
    """The jobs that one process can serve: they agree in all that is settled when it starts."""

    programs: dict[str, _Program] = field(default_factory=lambda: defaultdict(_Program))
    refused: set[str] = field(default_factory=set)


class Pool:
    def __init__(self, max_idle: int) -> None:
        self._max_idle = max_idle
        self._kinds: dict[str, _Kind] = defaultdict(_Kind)
        self._idle: list[tuple[_Kind, WarmTracer]] = []  # the last used comes last
        self._lock = threading.Lock()

    def run(
        self, plan: LaunchPlan, best_tier: Callable[[], Tier], cancel: threading.Event | None
    ) -> Outcome | None:
        job = plan.job
        with self._lock:
            kind = self._kinds[_kind_key(plan)]
            program = kind.programs[repr([job.cwd, *map(job.request.get, ("command", "model"))])]
        for _ in range(_MAX_TRIES):
            if program.cold_traces:
                program.cold_traces -= 1
                break
            tracer, answer = self._take(kind, program), Answer(Setback.FAILED)
            try:
                answer = tracer.run(Order(plan, program.imports, frozenset(kind.refused)), cancel)
            finally:
                result = answer.result
                # Under a weaker guard than the machine has, it would not suit the next project.
                is_weak = isinstance(result, Outcome) and _is_weak(result, plan, best_tier)
                self._put_back(kind, tracer, keep=not answer.is_last and not is_weak)
            program.learn(answer, tracer)
            if isinstance(result, Outcome):
                return result
            if result is Setback.REFUSED:
                kind.refused.add(answer.module)
        return None

    def close(self) -> None:
        while self._idle:
            self._idle.pop()[1].close()

    def _take(self, kind: _Kind, program: _Program) -> "WarmTracer":
        from shapelint.worker.warm.handle import WarmTracer  # a cold keeper imports this module

        with self._lock:
            usable = [each for each in self._idle if each[0] is kind and program.can_use(each[1])]
            if usable:
                wanted = set(program.imports or ())
                best = max(reversed(usable), key=lambda each: len(each[1].imports & wanted))
                self._idle.remove(best)
                return best[1]
        return WarmTracer()

    def _put_back(self, kind: _Kind, tracer: "WarmTracer", *, keep: bool) -> None:
        surplus = None if keep else tracer
        if keep:
            with self._lock:
                self._idle.append((kind, tracer))
                surplus = self._idle.pop(0)[1] if len(self._idle) > self._max_idle else None
        if surplus:
            surplus.close()


_pools: list[Pool] = []


@contextmanager
def keeping_warm(max_idle: int = _MAX_IDLE) -> Iterator[None]:
    """Within this, dry traces are forked from warm tracers. The outermost use ends them all."""
    if _pools:
        yield
        return
    _pools.append(Pool(max_idle))
    try:
        yield
    finally:
        _pools.pop().close()


def run_warm(
    plan: LaunchPlan, best_tier: Callable[[], Tier], cancel: threading.Event | None
) -> Outcome | None:
    """None if the job is to run cold."""
    # Only a kernel's guard holds for a process that outlives a trace. A driver may not fork.
    is_possible = sys.platform == "linux" and Tier.AUDIT not in plan.tiers and not plan.job.devices
    if _pools and is_possible and plan.bytecode and os.environ.get(_SWITCH) != "0":
        return _pools[0].run(plan, best_tier, cancel)
    return None


def _kind_key(plan: LaunchPlan) -> str:
    job = plan.job
    search_path = os.environ.get("PYTHONPATH")
    relative = search_path and list(map(os.path.abspath, search_path.split(os.pathsep)))
    interpreter = job.python, sorted(os.environ.items()), relative, job.env
    hooks = job.request.get("device"), bool(job.request.get("stand_ins"))
    guard = plan.tiers[0], plan.newest_landlock, plan.scratch.path.parent, job.scratch
    return repr([interpreter, hooks, guard])


def _is_weak(outcome: Outcome, plan: LaunchPlan, best_tier: Callable[[], Tier]) -> bool:
    return outcome.guard is not plan.tiers[0] and outcome.guard is not best_tier()
