"""Donates and deletes arrays in name only: placeholders share their buffers."""

from __future__ import annotations

import weakref
from collections import Counter
from typing import Any, Sequence

from .. import jax_private
from ..identity import identity
from ..recording.tape import Tape


class Deletions:
    def __init__(self, tape: Tape) -> None:
        self._tape = tape
        self._deleted: dict[int, tuple[Any, int, bool]] = {}  # the array, the stack, if donated

    def install(self) -> None:
        kind = jax_private.array_class()
        kind.delete = lambda array: self._delete(array, self._tape.stacks.here(), False)
        is_deleted = kind.is_deleted
        kind.is_deleted = lambda array: self.holds(array) or is_deleted(array)
        for name in ("_check_if_deleted", "block_until_ready"):
            setattr(kind, name, self._unless_deleted(getattr(kind, name)))

    def holds(self, array: Any) -> bool:
        return identity(array) in self._deleted

    def check(self, array: Any) -> None:
        """Raise what JAX raises when a deleted array is used."""
        if self.holds(array):
            _, stack, donated = self._deleted[identity(array)]
            shape = f"{array.dtype}{list(array.shape)}".replace(" ", "")
            error = RuntimeError(f"Array has been deleted with shape={shape}.")
            deletion = self._tape.error_number(error), self._tape.values.of(array), stack, donated
            self._tape.sections["deleted_uses"].append(deletion)
            raise error

    def donate(self, arrays: Sequence[Any], results: Sequence[Any]) -> None:
        """As in a real run, only an array whose memory some result can reuse is given up."""
        room = Counter((aval.shape, aval.dtype) for aval in results if hasattr(aval, "dtype"))
        stack = self._tape.stacks.here()
        for array in arrays:
            if isinstance(array, jax_private.array_class()) and room[array.shape, array.dtype]:
                self.check(array)  # the same array, donated twice
                room[array.shape, array.dtype] -= 1
                self._delete(array, stack, True)

    def _delete(self, array: Any, stack: int, donated: bool) -> None:
        key, deleted = identity(array), self._deleted
        deleted[key] = weakref.ref(array, lambda _: deleted.pop(key, None)), stack, donated

    def _unless_deleted(self, method: Any) -> Any:
        def checked(*args: Any) -> Any:
            self.check(args[0])
            return method(*args)

        return checked
