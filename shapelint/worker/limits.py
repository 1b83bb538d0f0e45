"""Holds a guarded run to its limits, from its keeper."""

import time
from typing import TYPE_CHECKING

from shapelint.worker.job import Ending
from shapelint.worker.launch import LaunchPlan

if TYPE_CHECKING:
    from shapelint.worker.process_tree import Gauge

GRACE = 3.0  # seconds for the session to record where it was
OUTPUT_TAIL = 16 << 10
_GRACE_SHARE = 0.05  # more for a long trace, whose record is large
_POLL = 0.1
_POLL_SHARE = 0.03  # of one core, at most, goes to measuring


class Limits:
    """The clock starts when this is made."""

    def __init__(self, plan: LaunchPlan, size_at_start: int, gauge: "Gauge") -> None:
        self._job, self._scratch = plan.job, plan.scratch
        self._size_at_start = size_at_start
        self._gauge = gauge
        self._start = time.monotonic()
        self._deadline = self._start + self._job.timeout
        self._due = self._start + _POLL

    def pause(self) -> float:
        """Seconds until the next `check`."""
        return max(0.0, min(self._due, self._deadline) - time.monotonic())

    def grace(self) -> float:
        return GRACE + (time.monotonic() - self._start) * _GRACE_SHARE

    def check(self, *, has_exited: bool) -> Ending | None:
        """How the run ends, if it is over."""
        started = time.process_time()
        if self._scratch.size() - self._size_at_start > self._job.scratch:
            return "scratch"
        if has_exited:
            return "exit"
        if time.monotonic() >= self._deadline:
            return "timeout"
        if self._gauge.exceeds_memory(self._job.memory):
            return "memory"
        if self._gauge.idle_seconds() > self._job.patience:
            return "idle"
        self._scratch.touch()
        self._due = time.monotonic() + max(_POLL, (time.process_time() - started) / _POLL_SHARE)
        return None
