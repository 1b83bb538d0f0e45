"""Interpreter settings for work on syntax trees."""

import atexit
import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from shapelint.garbage import collected_rarely
from shapelint.source.limits import MAX_DEPTH

atexit.register(gc.freeze)  # or Python searches every tree for cycles once more as it exits


@contextmanager
def room_for_trees() -> Iterator[None]:
    """Allow the deepest tree within the limits, and collect cycles rarely: trees have none."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 12 * MAX_DEPTH))
    with collected_rarely():
        yield
