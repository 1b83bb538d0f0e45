"""The small packages whose one class is a dict with attributes. They hold configurations."""

from __future__ import annotations

import re
from typing import Any

_CLASSES = re.compile(r"DotMap|EasyDict|(Default)?Munch|munchify|Box|Dict|AttrDict|Bunch")


class Record(dict):  # type: ignore[type-arg]
    def __init__(self, /, *args: Any, **kwargs: Any) -> None:
        for key, value in dict(*args[:1], **kwargs).items():
            self[key] = value

    def __setitem__(self, key: Any, value: Any) -> None:
        super().__setitem__(key, Record(value) if type(value) is dict else value)

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"a stand-in has no attribute `{name}`")
        return self[name]

    def to_dict(self) -> dict[Any, Any]:
        return {key: each.to_dict() if type(each) is Record else each for key, each in self.items()}

    __setattr__, toDict = __setitem__, to_dict


def provide(name: str) -> Any:
    return Record if _CLASSES.fullmatch(name.rpartition(".")[2]) else None
