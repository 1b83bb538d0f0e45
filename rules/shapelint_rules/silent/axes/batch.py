"""Which axis is the batch: the one that nothing combines until the loss sums over it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from shapelint.plugin.trace import (
    Dimension,
    Graph,
    Primitive,
    Role,
    Training,
    Value,
    broadcasts_to,
    layouts_of,
    training_of,
)

_MAX_STEPS = 16  # from a statistic to where it is applied
_REARRANGING = ("broadcast_in_dim", "reshape", "squeeze", "transpose", "tile")


@dataclass(eq=False)
class Statistic:
    """A reduction. It normalises if `applied` combines it again with the axes that it removed."""

    reduction: Primitive
    axes: set[Dimension]
    values: list[Value] = field(default_factory=list)  # all that it became on the way
    applied: list[Primitive] = field(default_factory=list)


class Batches:
    def __init__(self, graph: Graph) -> None:
        self._training = training = training_of(graph)
        self._layouts = layouts_of(graph)
        self.statistics = self._find_statistics()
        self._summed = self._summed_by([loss.value for loss in graph.losses])
        self.pooled: set[Dimension] = set()  # summed within the model, before the loss
        for statistic in self.statistics:
            result = statistic.reduction.outputs[0]
            pools = not statistic.applied and not self._is_one_number(result)
            if pools and result in training.reaches_loss and result in training.learned:
                self.pooled |= statistic.axes
        self._summed -= self.pooled
        self._leading = {
            part
            for value in training.reaches_loss - training.learned
            if value.passed and value.rank > 1 and (axis := self._first(value)) is not None
            for part in self.parts(self._layouts[value][axis])
        }

    def parts(self, dimension: Dimension | None) -> set[Dimension]:
        """The batch axes in `dimension`, which may be merged with others."""
        leaves = dimension.leaves() if dimension else []
        return {leaf for leaf in leaves if leaf in self._summed and not leaf.roles}

    def axis(self, value: Value) -> int | None:
        """The batch axis, if only time comes before it, here or in the data.

        A later axis may be as untouched, such as tokens that a model treats one by one.
        """
        layout, first = self._layouts[value], self._first(value)
        moved = (axis for axis, d in enumerate(layout) if self.parts(d) & self._leading)
        return next(moved, None) if first is None else first

    def _first(self, value: Value) -> int | None:
        for axis, dimension in enumerate(self._layouts[value]):
            if self.parts(dimension):
                return axis
            if Role.STEPPED not in self._layouts.roles(dimension):
                break
        return None

    def _is_one_number(self, value: Value) -> bool:
        """Or one for each turn of a loop."""
        roles = self._layouts.roles
        return all(d is None or roles(d) == Role.STEPPED for d in self._layouts[value])

    def _classes(self, value: Value) -> set[Dimension]:
        return {root for d in self._layouts[value] if d for root in d.family()}

    def _held(self, value: Value) -> set[Dimension]:
        """Its own axes and what they merge, but not the parts that others were split into."""
        held = [d for d in self._layouts[value] if d]
        for dimension in held:
            held += dimension.factors
        return {dimension.root for dimension in held}

    def _summed_by(self, losses: list[Value]) -> set[Dimension]:
        summed: set[Dimension] = set()
        pending, seen = losses, set(losses)
        while pending:
            for source in self._training.sources(pending.pop()):
                if source in seen or source in self._training.weights_only:
                    continue
                seen.add(source)
                if self._is_one_number(source):
                    pending.append(source)
                elif source in self._training.learned:
                    summed |= self._classes(source)
        return summed

    def _find_statistics(self) -> list[Statistic]:
        found = []
        carried: dict[Value, dict[Statistic, int]] = defaultdict(dict)
        for p in self._training.primitives:
            if not p.outputs or p.operation.functions:
                continue
            result = p.outputs[0]
            if carried.keys().isdisjoint(p.inputs) and not is_reduction(p):
                continue
            arriving = {s: n for v in p.inputs if v in carried for s, n in carried[v].items()}
            if is_reduction(p):
                layout = self._layouts[p.inputs[0]]
                removed = (layout[axis] for axis in p.params["axes"])
                found.append(Statistic(p, {root for d in removed if d for root in d.family()}))
                arriving[found[-1]] = 0
            elif arriving and not (p.name in _REARRANGING or is_elementwise(p)):
                continue
            for statistic, steps in arriving.items():
                others = (v for v in p.inputs if statistic not in carried.get(v, ()))
                if steps and any(statistic.axes & self._held(value) for value in others):
                    statistic.applied.append(p)
                elif steps < _MAX_STEPS:
                    carried[result][statistic] = steps + 1
                    statistic.values.append(result)
        return found


def is_reduction(p: Primitive) -> bool:
    return "axes" in p.params and bool(p.inputs) and p.inputs[0].rank > p.outputs[0].rank


def is_elementwise(p: Primitive) -> bool:
    if p.operation.functions or len(p.outputs) != 1 or "dimension_numbers" in p.params:
        return False
    return all(broadcasts_to(value, p.outputs[0]) for value in p.inputs if value.rank)


@lru_cache(maxsize=1)
def batches_of(graph: Graph) -> Batches:
    return Batches(graph)


def item_by_item(training: Training, values: Iterable[Value]) -> set[Value]:
    """`values`, and what is made of them without combining any two items."""
    found = set(values)
    pending = list(found)
    while pending:
        for p in training.users.get(pending.pop(), ()):
            if is_elementwise(p) and p.outputs[0] not in found:
                found.add(p.outputs[0])
                pending.append(p.outputs[0])
    return found
