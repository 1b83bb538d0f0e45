"""A stand-in's batch axes, and the array that it becomes once it needs a type."""

from __future__ import annotations

import importlib
import re
import sys
from types import FrameType
from typing import TYPE_CHECKING, Any

from .. import jax_private
from ..recording.trees import is_array
from . import guessing, surroundings
from .ledger import ArrayType, Shape, ledger
from .tensor import as_tensor

if TYPE_CHECKING:
    from .value import StandIn

_LEADING_SIZE = re.compile(r"\.shape\[([01])\]")
_UNPACKED_SHAPE = re.compile(r"\(?((?:\w+\s*,\s*)+\w*)\)?\s*=[^=(]*\.shape\s*(#.*)?")


def lead_of(stand_in: StandIn) -> Shape:
    """Its batch axes, as far as they are known."""
    return tuple(stand_in._carrier.shape) if is_array(stand_in._carrier) else ()


def carrier_of(lead: Shape) -> Any:
    return as_tensor(importlib.import_module("numpy").zeros(lead, "float32"))


def is_row(stand_in: StandIn) -> bool:
    """Whether it is one example, as under `vmap`, and not a batch of unknown size."""
    is_mapped = type(stand_in._carrier).__name__ == "BatchTracer"
    return (is_mapped or stand_in._facts.is_row) and not lead_of(stand_in)


def realize(stand_in: StandIn, rank: int = 0, last: int = 0) -> Any:
    """The array that it stands for. If its type is not settled yet, it is now."""
    facts, lead = stand_in._facts, lead_of(stand_in)
    if facts.row is None:
        facts.names += surroundings.variable_names(stand_in)
        guessing.settle(facts, lead, is_row(stand_in), rank, last)
    assert facts.row is not None
    batch = lead or (() if is_row(stand_in) else facts.batch)
    if facts.per_device and len(batch) == 1 and not jax_private.is_tracing():
        devices = sys.modules["jax"].local_device_count()
        batch = (devices, batch[0] // devices)
    return array_for(stand_in, ArrayType(batch + facts.row, facts.dtype))


def array_for(stand_in: StandIn, kind: ArrayType) -> Any:
    """Inside a transform, it depends on the carrier, as the data would on the operand."""
    if not jax_private.is_tracing():
        return ledger.array(kind)
    jnp, carrier, lead = sys.modules["jax"].numpy, stand_in._carrier, lead_of(stand_in)
    dtype = sys.modules["jax"].dtypes.canonicalize_dtype(kind.dtype)
    ledger.note_use()
    with ledger.tape.muted():
        if not jax_private.is_tracer(carrier):
            return jnp.zeros(kind.shape, dtype)
        if kind.shape[: len(lead)] != lead:
            carrier, lead = carrier.sum(), ()
        column = carrier.reshape(lead + (1,) * (len(kind.shape) - len(lead)))
        return jnp.broadcast_to(column.astype(dtype), kind.shape)


def shape_read(stand_in: StandIn, frame: FrameType) -> Shape:
    """A line that reads only the batch size, or that unpacks the shape, settles no more."""
    line, facts = surroundings.current_line(frame), stand_in._facts
    if facts.row is None and re.search(r"(space|spec)\w*(\(.*\))?\.shape", line):
        facts.names.insert(0, "action" if re.search(r"act\w*(\(.*\))?\.shape", line) else "obs")
        facts.is_row = True
    leading = _LEADING_SIZE.findall(line)
    if not facts.has_type and leading and len(leading) == line.count(".shape"):
        if not lead_of(stand_in) and not facts.is_row and not jax_private.is_tracing():
            stand_in._carrier = carrier_of((guessing.rows(facts),))
        if int(max(leading)) < len(lead_of(stand_in)):
            return lead_of(stand_in)
    unpacked = _UNPACKED_SHAPE.fullmatch(line)
    rank = len(re.findall(r"\w+", unpacked[1])) if unpacked else 0
    return tuple(realize(stand_in, rank).shape)
