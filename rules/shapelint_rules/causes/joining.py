"""Recognises a concatenation or a stack that failed, in JAX or in NumPy."""

import re
from typing import NamedTuple

from shapelint.plugin.trace import Crash, Value
from shapelint_rules.causes.operands import arrays_in

_AXES = {"concatenate": 0, "concat": 0, "append": 0, "vstack": 0, "hstack": 1, "column_stack": 1}


class Join(NamedTuple):
    verb: str
    arrays: list[Value]
    axis: int | None  # the one on which sizes may differ


def joined(crash: Crash) -> Join | None:
    called = crash.frame("stack", *_AXES)
    arrays = arrays_in(crash)
    if not crash.raised("TypeError", "ValueError") or len(arrays) < 2 or not arrays[0].rank:
        return None
    if called is not None and called.frame in crash.in_jax:
        name = called.frame.function
        axis = called.settings.get("axis", called.settings.get("dimension", _AXES.get(name)))
        if name == "stack" or not isinstance(axis, int):
            return Join("stack", arrays, None)
        return Join("concatenate", arrays, min(axis, arrays[0].rank - 1) % arrays[0].rank)
    if not crash.beneath_user and crash.message.startswith("all the input array"):
        # NumPy raises from C, so only the source tells the axis.
        written = re.search(r"[,=]\s*(-?\d)\s*\)$", crash.graph.text(crash.here))
        return Join("concatenate", arrays, int(written[1]) % arrays[0].rank if written else 0)
    return None
