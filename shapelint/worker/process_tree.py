"""Measures and ends everything that a process started."""

import contextlib
import math
import os
import signal
import sys
import time
from collections.abc import Collection

import psutil

_KILL_PATIENCE = 10.0  # seconds; a process stuck in the kernel dies when it comes out
_SEARCH_EVERY = 0.5  # seconds
_WORK = 0.1  # seconds of processor time; less is only polling


class Gauge:
    """Measures our descendants. Finding them means reading every process, so it is done rarely."""

    def __init__(self) -> None:
        self._processes: list[psutil.Process] = []
        self._found = -math.inf
        self._seconds: dict[int, float] = {}
        self._work = 0.0
        self._worked = time.monotonic()

    def exceeds_memory(self, limit: int) -> bool:
        processes = self._descendants()
        # Resident size is quick to read, and never less than the exact figure.
        return sum(map(_resident, processes)) > limit and sum(map(_held, processes)) > limit

    def idle_seconds(self) -> float:
        """For how long they have used next to no processor time."""
        for process in self._descendants():
            with contextlib.suppress(psutil.Error):
                self._seconds[process.pid] = sum(process.cpu_times()[:4])
        work = sum(self._seconds.values())
        if abs(work - self._work) > _WORK:
            self._work, self._worked = work, time.monotonic()
        return time.monotonic() - self._worked

    def _descendants(self) -> list[psutil.Process]:
        if time.monotonic() - self._found > _SEARCH_EVERY:
            self._processes = psutil.Process().children(recursive=True)
            self._found = time.monotonic()
        return self._processes


def kill_descendants(group: int, spared: Collection[psutil.Process] = ()) -> None:
    """Kill our descendants, and the process group: outside Linux, an orphan is only in that."""
    if sys.platform not in ("linux", "win32"):
        with contextlib.suppress(OSError):
            os.killpg(group, signal.SIGKILL)
    deadline = time.monotonic() + _KILL_PATIENCE
    while time.monotonic() < deadline:
        descendants = psutil.Process().children(recursive=True)
        living = [child for child in descendants if child not in spared and _lives(child)]
        if not living:
            return
        for child in living:
            with contextlib.suppress(psutil.Error):
                child.kill()
        time.sleep(0.005)


def reap_orphans() -> None:
    if sys.platform == "linux":
        with contextlib.suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def _lives(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    except psutil.Error:
        return False


def _resident(process: psutil.Process) -> int:
    try:
        return process.memory_info().rss
    except psutil.Error:
        return 0


def _held(process: psutil.Process) -> int:
    """Like `_resident`, but pages shared after a fork count once, and mapped files not at all."""
    try:
        with open(f"/proc/{process.pid}/smaps_rollup") as lines:
            shares = [line for line in lines if line.startswith(("Pss_Anon:", "Pss_Shmem:"))]
    except OSError:
        shares = []
    return sum(int(line.split()[1]) << 10 for line in shares) if shares else _resident(process)
