"""What is known of a data set by its name: from a description on this machine, or the table."""

from __future__ import annotations

import glob
import json
import os
import re
from typing import Any

from .. import bases
from ..guessing import ROWS
from ..ledger import ArrayType, ledger
from ..surroundings import setting
from . import table
from .rows import unknown

_SPLIT = re.compile(r"\s*(\w+)(?:\[(-?[\d_.]*)(%?):(-?[\d_.]*)(%?)\])?\s*")
_WORDS = 64  # of a text


class DataSet:
    """`features` is TFDS's description of a row, and `splits` counts rows. Both are facts."""

    def __init__(self, name: Any, features: Any = None, splits: Any = None) -> None:
        self.name = re.sub(r":[\d.*]+$", "", str(name))
        names = (re.sub(r"[\W_]", "", each).lower() for each in self.name.split("/"))
        self.entry = next(filter(None, (table.look_up("data sets", each) for each in names)), {})
        self.features, self.splits = features, splits or {}

    def rows(self, split: Any) -> int:
        """`split` may be a sum of slices, such as `train[:90%]+test`."""
        parts = [_SPLIT.fullmatch(each) for each in str(split).split("+")]
        return sum(self._rows(*part.groups("")) if part else self._rows("train") for part in parts)

    def _rows(
        self, name: str, start: str = "", unit: str = "", stop: str = "", end_unit: str = ""
    ) -> int:
        rows = self.splits.get(name) or self._count(
            f"{name}.rows", self.entry.get("rows", {}).get(name), ROWS
        )
        scale = rows / 100 if unit or end_unit else 1
        bounds = [round(float(each) * scale) if each else None for each in (start, stop)]
        return len(range(rows)[slice(*bounds)]) or rows

    def split_names(self) -> list[str]:
        return list(self.splits or self.entry.get("rows") or ("train", "validation", "test"))

    def classes(self, key: str = "label") -> int:
        described = self._described().get(key, {}).get("classLabel", {}).get("numClasses")
        if described:
            return int(described)
        known = self.entry.get("classes") if key in ("label", "fine_label") else None
        return self._count(
            "classes" if known else f"{key}.classes", known, setting("n(um)?_?classes") or 10
        )

    def image_type(self, keeps_one_channel: bool = True) -> ArrayType:
        side = setting(r"(image|img)_?(size|res\w*)|resolution") or 64
        usual = table.parse(self.entry.get("image", f"u8[{side},{side},3]"))
        if usual.shape[-1] == 1 and not keeps_one_channel:
            usual = usual._replace(shape=usual.shape[:-1])
        basis = bases.TABLE if "image" in self.entry else bases.NOTHING
        return table.array_type(f"{self.name}:image", usual, basis)

    def text(self) -> str:
        return "stand-in " * table.count(f"{self.name}:words", _WORDS, bases.NOTHING)

    def row(self) -> Any:
        """As TFDS has it. Strings are stand-ins, since nothing follows what is done to them."""
        if self.features:
            return self._row(self.features, ())
        ledger.guessed_keys = True
        declared = table.declared_parts(f"{self.name}:")
        arrays = {
            k: ledger.array(v) for k, v in declared.items() if not re.search(r"rows|classes|\W", k)
        }
        if not self.entry:
            return arrays or unknown(self.name)
        row = {key: unknown(self.name, key) for key in self.entry.get("others", ())}
        if "image" in self.entry:
            row["image"] = ledger.array(self.image_type())
        if "classes" in self.entry:
            row["label"] = ledger.array(ArrayType((), "int64"))
        return {**row, **arrays}

    def _described(self) -> dict[str, Any]:
        return (self.features or {}).get("featuresDict", {}).get("features", {})  # type: ignore[no-any-return]

    def _row(self, feature: dict[str, Any], steps: tuple[str, ...]) -> Any:
        if "featuresDict" in feature:
            parts = feature["featuresDict"]["features"]
            return {key: self._row(part, (*steps, key)) for key, part in parts.items()}
        if "classLabel" in feature:
            return ledger.array(ArrayType((), "int64"))
        array = feature.get("image") or feature.get("tensor") or {}
        if not re.fullmatch(r"(u?int|float)\d+|bool", array.get("dtype", "")):
            return unknown(self.name, *steps)
        sizes = [int(each) for each in array.get("shape", {}).get("dimensions", ())]
        key = f"{self.name}:{'.'.join(steps)}"
        kind = ArrayType(tuple(ledger.size(256) if n < 0 else n for n in sizes), array["dtype"])
        if -1 in sizes and key not in ledger.declared:
            ledger.note_guess(key, kind, bases.NOTHING)
        return ledger.array(ledger.declared.get(key, kind))

    def _count(self, what: str, known: int | None, usual: int) -> int:
        basis = bases.TABLE if known else bases.NOTHING
        return table.count(f"{self.name}:{what}", known or usual, basis)


def described_by_tfds(name: str, folder: Any) -> DataSet:
    """With what TFDS wrote beside the data, if that is here."""
    folder = folder or os.environ.get("TFDS_DATA_DIR") or "~/tensorflow_datasets"
    start = glob.escape(os.path.join(os.path.expanduser(str(folder)), name.partition(":")[0]))
    for path in sorted(glob.glob(os.path.join(start, "*.*.*", "dataset_info.json")))[-1:]:
        splits = read_json(path).get("splits", ())
        rows = {each["name"]: sum(map(int, each.get("shardLengths", ()))) for each in splits}
        features = read_json(os.path.join(os.path.dirname(path), "features.json"))
        return DataSet(name, features if "featuresDict" in features else None, rows)
    return DataSet(name)


def read_json(path: str) -> dict[str, Any]:
    try:
        with open(path, "rb") as file:
            return dict(json.load(file))
    except (OSError, ValueError, TypeError):
        return {}
