"""A process that sees one guarded run through: starts it, holds it to its limits, cleans up.

It reads a `LaunchPlan` from standard input and writes an `Outcome` to standard output. When its
input closes, shapelint has cancelled the run or died.
"""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
from typing import IO

from shapelint.worker.job import Ending, Outcome, Tier
from shapelint.worker.launch import Launched, LaunchPlan, launch
from shapelint.worker.limits import GRACE, OUTPUT_TAIL, Limits


def main() -> None:
    plan: LaunchPlan = pickle.load(sys.stdin.buffer)
    keeper = Keeper(plan)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: keeper.cancel())
    plan.scratch.path.mkdir(mode=0o700)
    try:
        outcome = keeper.run()
        plan.scratch.remove_abandoned_neighbours()
    finally:
        plan.clean_up()
    with contextlib.suppress(BrokenPipeError):
        pickle.dump(outcome, sys.stdout.buffer)
        sys.stdout.flush()
    os._exit(0)  # without waiting for the thread that reads our input


class Keeper:
    def __init__(self, plan: LaunchPlan) -> None:
        self._plan = plan
        self._cancelled = False
        self._woken = threading.Event()
        self._output = b""

    def cancel(self) -> None:
        self._cancelled = True

    def run(self) -> Outcome:
        complaints = []
        for tier in self._plan.tiers:
            try:
                launched = launch(self._plan, tier)
            except OSError as error:
                complaints.append(f"cannot start under the {tier} guard: {error}")
                continue
            if self._plan.rehearsal:
                return Outcome(None, launched.process.wait(), "exit", "", tier)
            return self._see_through(launched, tier)
        return Outcome(None, 1, "exit", "\n".join(complaints), None)

    def _see_through(self, launched: Launched, tier: Tier) -> Outcome:
        from shapelint.worker import process_tree  # slow to import, so while the program starts

        process = launched.process
        reader = threading.Thread(target=self._read_output, args=[process.stdout], daemon=True)
        reader.start()
        threading.Thread(target=self._await_exit, args=[process], daemon=True).start()
        threading.Thread(target=self._await_hang_up, daemon=True).start()
        limits = Limits(self._plan, launched.stage.size, process_tree.Gauge())
        try:
            ended = self._watch(process, limits)
            if ended not in ("exit", "cancelled"):
                process.terminate()
                self._woken.wait(limits.grace())
        finally:
            process_tree.kill_descendants(process.pid)
        status = process.wait()
        process_tree.reap_orphans()
        reader.join(GRACE)
        output = self._output.decode(errors="replace")
        return Outcome(self._plan.scratch.record(), status, ended, output, tier)

    def _watch(self, process: subprocess.Popen[bytes], limits: Limits) -> Ending:
        while True:
            self._woken.wait(limits.pause())
            if self._cancelled:
                return "cancelled"
            if ending := limits.check(has_exited=process.returncode is not None):
                return ending

    def _read_output(self, pipe: IO[bytes]) -> None:
        while chunk := pipe.read(1 << 16):
            self._output = (self._output + chunk)[-OUTPUT_TAIL:]

    def _await_exit(self, process: subprocess.Popen[bytes]) -> None:
        process.wait()
        self._woken.set()

    def _await_hang_up(self) -> None:
        os.read(sys.stdin.fileno(), 1)
        self.cancel()
        self._woken.set()
