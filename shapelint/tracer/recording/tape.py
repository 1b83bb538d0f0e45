"""The tape: everything that the hooks have seen, and the record made of it.

`shapelint.graph.core.record` is the schema of that record.
"""

from __future__ import annotations

import itertools
import os
import threading
import traceback
from collections import defaultdict
from contextlib import contextmanager
from typing import Any, Callable, Iterator, Sequence, TypeVar

from .stacks import NO_STACK, Files, Stacks
from .trees import arrays
from .values import Values, dtype_of, shape_of

RECORD_VERSION = 1
MAX_OPERATIONS = 1_000_000
# A real run stops recording operations once it has only repeated itself this many times.
ECHOES_BEFORE_SLEEP = 2_000

T = TypeVar("T")


class _Thread(threading.local):
    muted = False
    call: Any = None  # the innermost open `calls.OpenCall`


class Tape:
    def __init__(self, files: Files, dry: bool) -> None:
        self.dry = dry
        self.files = files
        self.stacks = Stacks(files)
        self.values = Values(self._derive)
        self.thread = _Thread()
        self.asleep = False
        self.operations: list[list[Any]] = []
        self.sections: dict[str, list[Any]] = defaultdict(list)
        self.shared: set[int] = set()  # values that stand for several arrays
        self.classes: set[type] = set()  # of the modules that were called
        self.novelty = 0  # grows whenever something is seen for the first time
        self._repeats: dict[Any, list[Any]] = {}
        self._echoes = 0
        self._lock = threading.RLock()
        self._error_numbers = itertools.count(1)
        self._forked = False
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._leave)

    @property
    def recording(self) -> bool:
        return not (self.asleep or self.thread.muted)

    def attempt(self, action: Callable[..., T], *args: Any) -> T | None:
        """Run a piece of bookkeeping. Its faults are ours, and never reach the program."""
        if self._forked:
            return None
        thread = self.thread
        muted, thread.muted = thread.muted, True
        try:
            with self._lock:
                return action(*args)
        except Exception:
            if len(self.sections["tracer_faults"]) < 3:
                self.sections["tracer_faults"].append(traceback.format_exc())
            return None
        finally:
            thread.muted = muted

    @contextmanager
    def muted(self) -> Iterator[None]:
        muted, self.thread.muted = self.thread.muted, True
        try:
            yield
        finally:
            self.thread.muted = muted

    def repeat(self, key: Any, cost: int, budget: int) -> list[Any] | None:
        """Count one more `key`. Past its budget, return what `remember` last stored for it."""
        entry = self._repeats.get(key)
        if entry is None:
            self._repeats[key] = [cost, 1, None]
            self.novelty += 1
        elif (entry[0] >= budget and entry[1] >= 2) or len(self.operations) > MAX_OPERATIONS:
            self._echoes += 1
            self.asleep = not self.dry and self._echoes > ECHOES_BEFORE_SLEEP
            return entry[2] or []
        else:
            entry[0] += cost
            entry[1] += 1
        self._echoes = 0
        return None

    def remember(self, key: Any, outputs: list[Any]) -> None:
        self._repeats[key][2] = outputs

    def add_operation(
        self,
        kind: str,
        name: str,
        stack: int,
        inputs: Sequence[int],
        outputs: Sequence[int],
        params: dict[str, Any],
    ) -> None:
        call = self.thread.call
        number = -1 if call is None else call.number
        self.operations.append([kind, name, stack, inputs, outputs, params, number])

    def introduce(self, kind: str, name: str, things: Sequence[Any], **params: Any) -> list[int]:
        """Make this line the origin of `things`, such as arrays read from a file."""
        outputs = [self.values.new(self.values.type_id_of(thing)) for thing in things]
        for thing, value in zip(things, outputs):
            self.values.name(thing, value)
        self.add_operation(kind, name, self.stacks.here(), [], outputs, params)
        return outputs

    def tree(self, tree: Any, limit: int = 200_000) -> list[tuple[tuple[str, ...], int]]:
        return [(path, self.values.of(array)) for path, array in arrays(tree, limit)]

    def signature(self, things: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(zip(map(dtype_of, things), map(shape_of, things)))

    def error_number(self, error: BaseException) -> int:
        """Ties the calls that an exception ended to the crash that it may become."""
        return int(vars(error).setdefault("_shapelint_number", next(self._error_numbers)))

    def to_record(self) -> dict[str, Any]:
        return {
            "version": RECORD_VERSION,
            "dry": self.dry,
            "operations": list(self.operations),
            **{name: list(section) for name, section in self.sections.items()},
            "shared": list(self.shared),
            "complete": not self.asleep and len(self.operations) <= MAX_OPERATIONS,
            "constants": list(self.values.constants.items()),
            "values": list(self.values.type_of),
            "types": list(self.values.types),
            **self.stacks.to_record(),
        }

    def adopt_process(self) -> None:
        """Record in this process, even if it is a fork."""
        self._forked = self.asleep = False

    def _derive(self, name: str, inputs: list[int], output: int, params: dict[str, Any]) -> None:
        self.add_operation("link", name, NO_STACK, inputs, [output], params)

    def _leave(self) -> None:
        self._forked = self.asleep = True
