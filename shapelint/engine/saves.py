"""Notices saves, by looking: a cluster's file systems send no events."""

import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Self

from shapelint.errors import UserError

_LOOK_SECONDS = 0.025  # also how long a file must have been left alone, to count as saved
_SEARCH_SECONDS = 1.0  # between searches for new files
_SHARE = 0.03  # of one core, at most, goes to each of the two

Stamp = tuple[int, int, int, int] | None


class Saves:
    """Watches what `find` returns, from a thread that runs within `with`."""

    def __init__(self, find: Callable[[], Iterable[Path]]) -> None:
        self._find = find
        self._found: set[Path] = set()
        self._others: set[Path] = set()
        self._stamps: dict[Path, Stamp] = {}
        self._changed: set[Path] = set()
        self._round_start = time.time_ns()
        self._outdated = threading.Event()
        self._settled = threading.Event()
        self._closed = threading.Event()
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> Self:
        self._search()
        self._stamps = {path: _stamp(path) for path in self._found | self._others}
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closed.set()
        self._thread.join()

    def start_round(self) -> threading.Event:
        """Forget the saves so far. The event is set at the next."""
        with self._lock:
            self._changed.clear()
            self._settled.clear()
            self._round_start = time.time_ns()
            self._outdated = threading.Event()
            return self._outdated

    def also_watch(self, paths: set[Path]) -> None:
        """In place of those given before. One that has changed during this round is a save."""
        with self._lock:
            for path in paths.difference(self._stamps):
                stamp = _stamp(path)
                is_new = stamp is not None and self._round_start <= stamp[-1] <= time.time_ns()
                self._stamps[path] = None if is_new else stamp
            self._others = paths

    def has_any(self) -> bool:
        with self._lock:
            return bool(self._changed)

    def wait(self) -> list[Path]:
        """The files saved since the round began, once there are some."""
        while not self._settled.wait(1):  # on Windows, Ctrl-C does not end an endless wait
            pass
        with self._lock:
            return sorted(self._changed)

    def _watch(self) -> None:
        pause, next_search = _LOOK_SECONDS, 0.0
        while not self._closed.wait(pause):
            if time.monotonic() >= next_search:
                took = _timed(self._search)
                next_search = time.monotonic() + max(_SEARCH_SECONDS, took / _SHARE)
            took = _timed(self._look)
            is_settling = self._changed and not self._settled.is_set()
            pause = _LOOK_SECONDS if is_settling else max(_LOOK_SECONDS, took / _SHARE)

    def _search(self) -> None:
        with suppress(UserError):  # the check says what is wrong
            self._found = set(self._find())

    def _look(self) -> None:
        with self._lock:
            before = self._stamps
            now = {path: _stamp(path) for path in {*before, *self._found, *self._others}}
            self._stamps = {path: now[path] for path in self._found | self._others}
            if changed := {path for path, stamp in now.items() if before.get(path) != stamp}:
                self._changed |= changed
                self._settled.clear()
                self._outdated.set()
            elif self._changed:
                self._settled.set()


def _timed(work: Callable[[], None]) -> float:
    """In this thread's own time, which waiting for the interpreter's lock does not add to."""
    start = time.thread_time()
    work()
    return time.thread_time() - start


def _stamp(path: Path) -> Stamp:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
