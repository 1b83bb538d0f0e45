"""Makes stand-ins pytrees, so that JAX's transforms carry their batch axes along."""

from __future__ import annotations

from typing import Any

from ..recording.trees import is_array
from .as_array import carrier_of
from .value import DeclaredBatch, StandIn


class _Structure:
    """All stand-ins are one tree structure, so that `scan` and `cond` take one for another."""

    def __init__(self, stand_in: StandIn) -> None:
        self.facts, self.truth = stand_in._facts, stand_in._truth
        self.items = {k: v for k, v in stand_in._items.items() if not is_array(v)}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Structure)

    def __hash__(self) -> int:
        return 0

    def __repr__(self) -> str:
        return "a stand-in"


def register_as_pytree(jax: Any) -> None:
    def flatten(stand_in: StandIn) -> Any:
        carrier, stored = stand_in._leaves or (carrier_of(()), {})
        carrier = carrier if stand_in._carrier is None else stand_in._carrier
        stored = {
            key: item for key, item in stand_in._items.items() if is_array(item) or key in stored
        }
        return (carrier, stored), _Structure(stand_in)

    def unflatten(structure: _Structure, leaves: Any) -> StandIn:
        carrier, stored = leaves
        if isinstance(carrier, StandIn):
            return carrier
        stand_in = StandIn(structure.facts, carrier, structure.truth)
        stand_in._items = {**structure.items, **(stored if isinstance(stored, dict) else {})}
        stand_in._leaves = carrier, stored if isinstance(stored, dict) else {}
        return stand_in

    jax.tree_util.register_pytree_node(StandIn, flatten, unflatten)
    jax.tree_util.register_pytree_node(
        DeclaredBatch,
        lambda batch: ([batch[key] for key in sorted(batch)], tuple(sorted(batch))),
        lambda keys, leaves: DeclaredBatch(zip(keys, leaves)),
    )
