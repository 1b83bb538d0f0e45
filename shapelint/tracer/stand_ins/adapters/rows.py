"""Made-up rows are all alike, so a loader makes one, and repeats it."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Mapping
from typing import Any, Callable, Iterator, List, Sequence, Tuple

import numpy as np

from ...recording.trees import is_array
from ..as_array import carrier_of, lead_of, realize
from ..facts import EACH, Facts
from ..ledger import ledger
from ..value import StandIn, made

Runs = List[Tuple[Any, int]]  # each element, and how many times in a row it comes

_MAX_FILLED = 1 << 20  # elements of a batch; a larger one is untouched zero pages
_MAX_RUNS = 10_000


def each_leaf(change: Callable[..., Any], tree: Any, *others: Any) -> Any:
    """Through dicts and tuples. A list is a leaf, as it is to TensorFlow."""
    if isinstance(tree, Mapping):
        return {key: each_leaf(change, tree[key], *(o[key] for o in others)) for key in tree}
    if isinstance(tree, tuple):
        parts = [each_leaf(change, *each) for each in zip(tree, *others)]
        return type(tree)(*parts) if hasattr(tree, "_fields") else tuple(parts)
    return change(tree, *others)


def unknown(source: str, *steps: str) -> Any:
    return made(Facts(source, steps, steps[-1] if steps else ""))


def attempt(function: Callable[..., Any], *args: Any, is_row: bool, source: str) -> Any:
    """Run a step of the user's on made-up data. If it fails, that says nothing about the step."""
    before, ledger.making_row = ledger.making_row, is_row
    try:
        return function(*args)
    except Exception:
        lead = () if is_row else lead_in(args)
        return made(
            Facts(source, (getattr(function, "__name__", "map"),)), lead and carrier_of(lead)
        )
    finally:
        ledger.making_row = before


def lead_in(batch: Any) -> tuple[int, ...]:
    """Its first axis, if it has one."""
    found: list[Any] = []
    each_leaf(found.append, batch)
    shapes = [lead_of(e) if type(e) is StandIn else tuple(getattr(e, "shape", ())) for e in found]
    return next((shape[:1] for shape in shapes if shape), ())


def stacked(row: Any, count: int) -> Any:
    """`count` copies of one leaf, along a new first axis."""
    if type(row) is StandIn and row._facts.row is None:
        facts = row._facts.part(EACH)
        facts.dtype, facts.suggestion = row._facts.dtype, row._facts.suggestion
        batch = made(facts, carrier_of((count, *lead_of(row))))
        for key, item in row._items.items():
            batch[key] = each_leaf(lambda leaf: stacked(leaf, count), item)
        return batch
    if type(row) is StandIn:
        row = attempt(realize, row, is_row=True, source=row._facts.source)
    row = np.asarray(row)
    batch = np.zeros((count, *row.shape), row.dtype)
    if batch.size <= _MAX_FILLED:
        batch[...] = row
    return batch


def fresh(thing: Any) -> Any:
    """A copy that the program may change or donate. Its values mean nothing."""
    if type(thing) is StandIn:
        again = StandIn(thing._facts, thing._carrier)
        again._items = fresh(thing._items)
        return again
    if is_array(thing) or type(thing).__name__ == "Tensor":
        if isinstance(thing, np.ndarray):
            thing = thing.view()
        elif type(thing).__module__.startswith("jax"):
            thing = thing.copy()
        if not isinstance(thing, np.generic):
            ledger.placeholders.mark(thing)
        return thing
    if isinstance(thing, tuple):
        return each_leaf(fresh, thing)
    if isinstance(thing, list):
        is_plain = thing and isinstance(thing[0], (int, float, str))
        return list(thing if is_plain else map(fresh, thing))
    if isinstance(thing, dict):
        other = copy.copy(thing)
        other.update({key: fresh(item) for key, item in thing.items()})
        return other
    return copy.copy(thing)


def batch_sizes(rows: int, size: int, drops_last: bool) -> Runs:
    runs = [(size, rows // size), (rows % size, int(bool(rows % size) and not drops_last))]
    return [run for run in runs if run[1]]


def elements(runs: Runs, endless: bool = False) -> Iterator[Any]:
    for element, count in itertools.cycle(runs) if endless else runs:
        for _ in range(count):
            ledger.note_use()
            yield fresh(element)


class Stream:
    """The elements of a pipeline. `axes` counts the batch axes that they have been given."""

    def __init__(self, source: str, runs: Runs, endless: bool = False, axes: int = 0) -> None:
        self.source, self.endless, self.axes = source, endless, axes
        self.runs = [run for run in runs if run[1] > 0]
        self.first = runs[0][0] if runs else unknown(source)
        self.length = sum(count for _, count in self.runs)

    def __iter__(self) -> Iterator[Any]:
        return elements(self.runs, self.endless)

    def having(self, runs: Runs, endless: bool = False, axes: int = 0) -> Stream:
        return Stream(self.source, runs, endless, self.axes + axes)

    def map(self, function: Callable[[Any], Any]) -> Stream:
        results = {id(element): element for element, _ in self.runs}
        for key, element in results.items():
            results[key] = attempt(
                function, fresh(element), is_row=not self.axes, source=self.source
            )
        return self.having([(results[id(each)], n) for each, n in self.runs], self.endless)

    def batch(self, size: int, drops_last: bool, stack: Callable[[Any, int], Any]) -> Stream:
        sizes = batch_sizes(size if self.endless else self.length, size, drops_last) or [(size, 1)]
        return self.having([(stack(self.first, n), times) for n, times in sizes], self.endless, 1)

    def repeat(self, times: int | None) -> Stream:
        if times is None or times < 0 or self.endless:
            return self.having(self.runs, endless=True)
        if len(self.runs) == 1 or times > _MAX_RUNS:
            return self.having([(self.first, self.length * times)])
        return self.having(self.runs * times)

    def part(self, start: int, stop: int | None) -> Stream:
        if self.endless:
            return (
                self
                if stop is None
                else self.having(self.runs).repeat(stop // (self.length or 1) + 1).part(start, stop)
            )
        runs, at = [], 0
        for element, count in self.runs:
            runs.append(
                (
                    element,
                    len(
                        range(
                            max(at, start), min(at + count, self.length if stop is None else stop)
                        )
                    ),
                )
            )
            at += count
        return self.having(runs)

    def resized(self, length: int) -> Stream:
        return self.having([(self.first, length)], self.endless)


def zipped(streams: Sequence[Stream], join: Callable[[list[Any]], Any]) -> Stream:
    """The elements change wherever those of any stream do."""
    lengths = [each.length for each in streams if not each.endless]
    length = min(lengths, default=1)
    ends = {end for each in streams for end in itertools.accumulate(n for _, n in each.runs[:64])}
    cuts = [0, *sorted(end for end in ends if end < length), length]
    runs = [
        (join([each.part(start, stop).runs[0][0] for each in streams]), stop - start)
        for start, stop in zip(cuts, cuts[1:])
        if stop > start
    ]
    return streams[0].having(runs, endless=not lengths)
