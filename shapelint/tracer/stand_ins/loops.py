"""What the user's `for` loops go over, once data has been made up."""

from __future__ import annotations

import re
import sys
import time
from types import GeneratorType
from typing import Any, Iterator

from . import surroundings
from .facts import Facts
from .ledger import ledger
from .training_code import TrainingCode, is_on_host
from .value import made

_ITERATIONS = 2  # of a training loop whose loader has nothing
_IDLE_SECONDS = 8.0  # of CPU time


class Loops:
    def __init__(self, code: TrainingCode) -> None:
        self._code = code

    def over(self, items: Any) -> Any:
        if not (ledger.guesses or ledger.starts_lower) or not is_on_host():
            return items
        frame = sys._getframe(1)
        place = frame.f_code.co_filename, frame.f_lineno
        if ledger.starts_lower and not ledger.gradients and self._code.trains_at(*place):
            counts = re.search(r"\bin [\w.(]*range\(", surroundings.current_line(frame))
            return _at_least_once(items, bool(counts))
        may_be_long = type(items) in (GeneratorType, range)
        return self._until_idle(items, *place) if may_be_long else items

    def _until_idle(self, items: Any, path: str, line: int) -> Iterator[Any]:
        """Leaves a loop that only works through made-up rows. No loop that trains is left."""
        tape, novelty, since = ledger.tape, -1, 0.0
        for item in items:
            if tape.novelty != novelty:
                novelty, since = tape.novelty, time.process_time()
            elif time.process_time() - since > _IDLE_SECONDS:
                if not self._code.trains_at(path, line):
                    place = {"path": tape.files.real_path(path), "line": line}
                    tape.sections["loops"].append(
                        {**place, "skipped": 0, "unreached": [], "left": True}
                    )
                    return
                since = float("inf")
            yield item


def _at_least_once(items: Any, counts: bool) -> Iterator[Any]:
    try:
        iterator = iter(items)
        first = next(iterator)
    except Exception:
        loader = made(Facts("loader"))
        yield from range(_ITERATIONS) if counts else (next(loader) for _ in range(_ITERATIONS))
    else:
        yield first
        yield from iterator
