"""The process that keeps one warm tracer: guards it, sees each trace through, and cleans up.

Its input is a connection to the pool. When that closes, shapelint is done or has died.
"""

import contextlib
import json
import os
import select
import signal
import socket
import sys
import time
from multiprocessing.connection import Connection
from typing import Any

import psutil

from shapelint.worker import process_tree
from shapelint.worker.job import Ending, Outcome, Tier
from shapelint.worker.launch import Launched, LaunchPlan, Stage, launch, set_stage
from shapelint.worker.limits import OUTPUT_TAIL, Limits
from shapelint.worker.warm.freshness import Freshness
from shapelint.worker.warm.messages import CANCEL, Answer, Import, Order, Setback

_IDLE_SECONDS = 1800  # then its memory is worth more than its imports
_RELAYS = {Tier.NAMESPACES: 2, Tier.LANDLOCK: 0}  # processes between us and the tracer


def main() -> None:
    pool = Connection(os.dup(sys.stdin.fileno()))
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit(1))
    order: Order = pool.recv()
    plan = order.plan
    plan.scratch.path.mkdir(mode=0o700)
    try:
        with (
            contextlib.suppress(EOFError, OSError),
            contextlib.closing(WarmKeeper(pool, plan)) as keeper,
        ):
            _serve(keeper, pool, order)
    finally:
        process_tree.kill_descendants(0)
        process_tree.reap_orphans()
        plan.scratch.remove_abandoned_neighbours()
        plan.clean_up()
    os._exit(0)


def _serve(keeper: "WarmKeeper", pool: Connection, order: Order) -> None:
    while True:
        answer = keeper.run(order)
        pool.send(answer)
        if answer.is_last:
            return
        keeper.clear_stage()
        message = CANCEL  # which may have crossed our answer
        while message == CANCEL:
            if not pool.poll(_IDLE_SECONDS):
                return
            message = pool.recv()
        assert isinstance(message, Order)
        order = message


class _Interrupted(Exception):
    def __init__(self, ending: Ending) -> None:
        self.ending = ending


class WarmKeeper:
    """An OSError from any method means that the tracer is of no further use."""

    def __init__(self, pool: Connection, plan: LaunchPlan) -> None:
        self._pool = pool
        self._scratch = plan.scratch
        self._freshness = Freshness()
        self._channel, self._tracers_end = socket.socketpair()
        self._launched, self._tier = self._launch(plan)
        self._tracers_end.close()
        self._residents: list[psutil.Process] = []  # the tracer comes last
        self._replies = b""
        self._output = b""
        assert self._launched.process.stdout is not None
        self._pipe = self._launched.process.stdout.fileno()
        os.set_blocking(self._pipe, False)

    def run(self, order: Order) -> Answer:
        plan, is_first = order.plan, not self._residents
        if not is_first and not self._freshness.is_fresh():
            return Answer(Setback.STALE)
        stage = self._launched.stage if is_first else self._set_stage(plan)
        limits = Limits(plan, stage.size, process_tree.Gauge())
        try:
            if is_first:
                self._greet(plan, limits)
            ready = self._have_imported(order, stage, limits)
        except _Interrupted as interruption:
            cancelled = Outcome(None, -signal.SIGKILL, "cancelled", "", self._tier)
            return Answer(cancelled if interruption.ending == "cancelled" else Setback.FAILED)
        if "refused" in ready:
            setback = Setback.REFUSED if ready["refused"] else Setback.FAILED
            return Answer(setback, ready["reason"], ready["refused"])
        outcome = self._see_through(limits)
        told: dict[str, Any] = {}
        with contextlib.suppress(FileNotFoundError):
            told = json.loads((self._scratch.path / "asked").read_bytes())
        imported = tuple(Import.from_tracer(each, plan) for each in ready["imported"])
        asked = tuple(Import.from_tracer(each, plan) for each in told["asked"]) if told else None
        result = Setback.DOUBT if told.get("doubt") else outcome
        reason, module = told.get("doubt", ""), told.get("module", "")
        return Answer(result, reason, module, imported, asked, is_last=False)

    def clear_stage(self) -> None:
        kernel = self._launched.kernel
        assert kernel is not None
        kernel.forget_program()
        if kernel.remounter:
            kernel.remounter.uncover()
        self._scratch.clear()

    def close(self) -> None:
        """End the tracer from the inside out, so that each process's time is counted as ours."""
        self._channel.close()
        if self._residents:
            process_tree.kill_descendants(0, self._residents[:-1])
            self._launched.process.wait()

    def _launch(self, plan: LaunchPlan) -> tuple[Launched, Tier]:
        for tier in plan.tiers[:-1]:
            with contextlib.suppress(OSError):
                return launch(plan, tier, self._tracers_end.fileno()), tier
        return launch(plan, plan.tiers[-1], self._tracers_end.fileno()), plan.tiers[-1]

    def _set_stage(self, plan: LaunchPlan) -> Stage:
        stage, kernel = set_stage(plan, self._tier), self._launched.kernel
        if kernel and kernel.remounter:
            kernel.remounter.cover(stage.root, stage.cwd)
        self._output = b""
        self._freshness.start_reading()
        return stage

    def _greet(self, plan: LaunchPlan, limits: Limits) -> None:
        self._freshness.watch_packages_in(self._reply(limits)["folders"])
        self._freshness.watch([str(plan.job.python)])
        self._residents = [psutil.Process(self._launched.process.pid)]
        for _ in range(_RELAYS[self._tier]):
            self._residents += self._residents[-1].children()[:1]

    def _have_imported(self, order: Order, stage: Stage, limits: Limits) -> dict[str, Any]:
        imports = order.imports and [(m, json.loads(settings)) for m, settings, _ in order.imports]
        orders = {
            **stage.orders,
            "cwd": str(stage.cwd),
            "imports": imports,
            "refused": sorted(order.refused),
            "asked": str(self._scratch.path / "asked"),
        }
        self._channel.sendall(json.dumps(orders).encode() + b"\n")
        ready = self._reply(limits)
        own = os.path.join(self._scratch.path, "")
        self._freshness.watch(path for path in ready.get("paths", ()) if not path.startswith(own))
        return ready

    def _see_through(self, limits: Limits) -> Outcome:
        ended: Ending
        try:
            status = self._reply(limits)["status"]
            ended = limits.check(has_exited=True) or "exit"
        except _Interrupted as interruption:
            ended = interruption.ending
            status = self._end_program(0 if ended == "cancelled" else limits.grace())
        process_tree.kill_descendants(0, self._residents)
        process_tree.reap_orphans()
        while self._read_output():
            pass
        output = self._output.decode(errors="replace")
        return Outcome(self._scratch.record(), status, ended, output, self._tier)

    def _end_program(self, grace: float) -> int:
        deadline = time.monotonic() + grace
        for program in self._residents[-1].children() if grace else ():
            with contextlib.suppress(psutil.Error):
                program.terminate()
        while b"\n" not in self._replies:
            if time.monotonic() >= deadline:  # again and again, since it may not have forked yet
                process_tree.kill_descendants(0, self._residents)
            self._wait(0.02)
        return int(self._next_reply()["status"])

    def _reply(self, limits: Limits) -> dict[str, Any]:
        while b"\n" not in self._replies:
            if self._wait(limits.pause()):
                raise _Interrupted("cancelled")
            if not limits.pause() and (ending := limits.check(has_exited=False)):
                raise _Interrupted(ending)
        return self._next_reply()

    def _next_reply(self) -> dict[str, Any]:
        line, _, self._replies = self._replies.partition(b"\n")
        return dict(json.loads(line))

    def _wait(self, seconds: float) -> bool:
        """Take in what arrives, and return whether the pool has cancelled the trace."""
        channel, pool = self._channel.fileno(), self._pool.fileno()
        ready, _, _ = select.select([self._pipe, channel, pool], [], [], seconds)
        if self._pipe in ready:
            self._read_output()
        if channel in ready:
            if not (chunk := self._channel.recv(1 << 20)):
                raise OSError("the warm tracer has ended")
            self._replies += chunk
        return pool in ready and self._pool.recv() == CANCEL

    def _read_output(self) -> bool:
        with contextlib.suppress(BlockingIOError):
            chunk = os.read(self._pipe, 1 << 16)
            self._output = (self._output + chunk)[-OUTPUT_TAIL:]
            return bool(chunk)
        return False
