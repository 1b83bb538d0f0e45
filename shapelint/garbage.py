"""Paces Python's collector of cycles during work that makes many objects and frees few."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_RARELY = (200_000, 10, 10)
_lock = threading.Lock()
_users = 0
_usual = gc.get_threshold()


@contextmanager
def collected_rarely() -> Iterator[None]:
    """The usual pace, at which collecting is a quarter of such work, returns with the last user."""
    global _users, _usual
    with _lock:
        if not _users:
            _usual = gc.get_threshold()
            gc.set_threshold(*_RARELY)
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                gc.set_threshold(*_usual)
