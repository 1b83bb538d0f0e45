"""Takes the type of a stand-in from the library's layer that it is given to."""

from __future__ import annotations

from types import FunctionType
from typing import Any

from .as_array import is_row, lead_of, realize
from .value import StandIn


def is_layer(function: Any) -> bool:
    return any(base.__name__ == "Module" for base in type(unwrapped(function)).__mro__)


def unwrapped(function: Any) -> Any:
    is_wrapper = type(function) is FunctionType and hasattr(function, "__wrapped__")
    return unwrapped(function.__wrapped__) if is_wrapper else function


def settle_for_layer(stand_in: StandIn, function: Any) -> None:
    """A layer says how many axes it takes, or how wide the last is."""
    layer = unwrapped(function)
    has_batch = not is_row(stand_in) or layer is not function
    while isinstance(inner := vars(layer).get("layers"), (list, tuple)) and is_layer(inner[0]):
        layer = inner[0]
    fields, name, facts = vars(layer), type(layer).__name__, stand_in._facts
    rank = 0
    if "Embed" in name:
        facts.dtype = "int32"
        facts.names.append("tokens")
    elif "Conv" in name:
        window = fields.get("kernel_size")
        spatial = fields.get("num_spatial_dims") or (len(window) if type(window) is tuple else 1)
        rank = spatial + 1 + (max(1, len(lead_of(stand_in))) if has_batch else 0)
        facts.names.append("image")
    width = fields.get("in_features", fields.get("in_size"))
    realize(stand_in, rank, width if isinstance(width, int) else 0)
