"""Tells whether what a warm tracer imported is still what a new interpreter would import."""

import os
import stat
import time
from collections.abc import Iterable
from pathlib import Path

_CLOCK_TICK = 20_000_000  # nanoseconds by which a file's times may lag
_MOUNTS = Path("/proc/self/mountinfo")  # private namespaces do not see a later mount

State = tuple[int, ...]


class Freshness:
    def __init__(self) -> None:
        self._mounts = _MOUNTS.read_bytes()
        self._states: dict[str, State] = {}
        self._listed: set[str] = set()
        self._reading_since = time.time_ns()
        self._changed_while_read = False

    def start_reading(self) -> None:
        self._reading_since = time.time_ns()

    def watch_packages_in(self, folders: Iterable[str]) -> None:
        """These may gain or lose a package, or a `.pth` file."""
        self._listed.update(folders)
        self.watch([*self._listed, *(str(p) for f in self._listed for p in Path(f).glob("*.pth"))])

    def watch(self, paths: Iterable[str]) -> None:
        """They have been read, or looked for, since `start_reading`."""
        for path in set(paths).difference(self._states):
            state = self._states[path] = self._state(path)
            self._changed_while_read |= len(state) > 1 and self._is_recent(state[-1])

    def is_fresh(self) -> bool:
        if self._changed_while_read or _MOUNTS.read_bytes() != self._mounts:
            return False
        return all(self._state(path) == state for path, state in self._states.items())

    def _is_recent(self, changed: int) -> bool:
        return changed + _CLOCK_TICK >= self._reading_since

    def _state(self, path: str) -> State:
        try:
            status = os.stat(path)
        except OSError:
            return ()
        if stat.S_ISDIR(status.st_mode) and path not in self._listed:
            return (0,)
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
