"""Notices a program that goes round in a loop which cannot be shortened, such as a library's."""

from __future__ import annotations

import time
from typing import Any, Callable

from .. import jax_private

_MIN_COMPUTATIONS = 100


def watch(
    progress: Callable[[], int], seconds: Callable[[], float], stalled: Callable[[], None]
) -> None:
    """Call `stalled` once JAX has been kept busy for `seconds()` of CPU time without `progress`."""
    seen, computations, since = -1, 0, 0.0

    def wrap(run: Any, _: Any) -> Any:
        def watched(*args: Any, **params: Any) -> Any:
            nonlocal seen, computations, since
            computations += 1
            if progress() != seen:
                seen, computations = progress(), 0
            elif computations == _MIN_COMPUTATIONS:
                since = time.process_time()
            elif computations > _MIN_COMPUTATIONS and time.process_time() - since > seconds():
                stalled()
            return run(*args, **params)

        return watched

    jax_private.wrap_execution(wrap)
