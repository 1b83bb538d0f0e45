"""Sorts every axis of a trace into classes, in one pass, and notes what is done along each.

Axes are of one class because an operation pairs them, never because their sizes are equal.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache

from shapelint.graph.axes.dimension import Dimension, Layout, Role, fresh, reshaped
from shapelint.graph.core.equations import Primitive
from shapelint.graph.core.graph import Graph
from shapelint.graph.core.nodes import Value
from shapelint.graph.step.training import Training, is_float, training_of

Axes = Sequence[Dimension | None]
_ALONG_ONE_AXIS = ("cumsum", "cumprod", "cummax", "cummin", "cumlogsumexp", "sort", "rev")
_RESIZING = ("slice", "dynamic_slice", "dynamic_update_slice", "pad", "split", "tile")


class Layouts:
    def __init__(self, training: Training) -> None:
        self._training = training
        self._layouts: dict[Value, Layout] = {}
        self._marked: list[tuple[Dimension, Role]] = []
        self._mapped: dict[int, Dimension | None] = {}  # the latest axis of each size under `vmap`
        self._ramps: dict[Value, list[Dimension | None]] = {}  # the axis that each column counts
        for primitive in training.primitives:
            self._visit(primitive)
        for root, role in {(dimension.root, role) for dimension, role in self._marked}:
            for part in root.family():
                part.roles |= role

    def __getitem__(self, value: Value) -> Layout:
        if value.shared and value.producer is not None and value.producer.kind == "host":
            return _fitted((), value)  # its arrays may have only their shape in common
        layout = self._layouts.get(value)
        if layout is None:
            outer = value.passed[0] if value.passed else None
            known = self._layouts.get(outer) if outer and not outer.shared else None
            layout = self._layouts[value] = _fitted(known or (), value)
        return layout

    def roles(self, dimension: Dimension | None) -> Role:
        """All that is done along the axis or a part of it."""
        roles = Role.NONE
        for part in dimension.family() if dimension else ():
            roles |= part.roles
        return roles

    def _visit(self, p: Primitive) -> None:
        if p.operation.functions:
            self._call(p)
            return
        for value in p.inputs:
            self[value]  # an argument takes its layout from an operand that has one
        if p.operation.kind not in ("jax", "link"):
            if p.name == "arange" and len(p.outputs) == p.outputs[0].rank == 1:
                self._ramps[p.outputs[0]] = list(self[p.outputs[0]])
            return
        rule = _RULES.get("reduce" if "axes" in p.params else p.name, Layouts._elementwise)
        for output in p.outputs:
            try:
                self._set(output, rule(self, p, output))
            except (LookupError, TypeError, ValueError):  # another JAX's version of the primitive
                self._unknown(p, output)
        self._follow_ramp(p)

    def _set(self, value: Value, axes: Axes) -> None:
        layout = _fitted(axes, value)
        known = self._layouts.setdefault(value, layout)
        if known is not layout:
            _pair(known, layout)

    def _mark(self, axes: Iterable[Dimension | None], role: Role) -> None:
        self._marked += [(dimension, role) for dimension in axes if dimension is not None]

    def _mix(self, axes: Iterable[Dimension | None], output: Value) -> None:
        """What is done to data before it meets a weight, such as shuffling, does not count."""
        if output in self._training.learned and is_float(output):
            self._mark(axes, Role.MIXED)

    def _weigh(self, operand: Value, apart: Sequence[int] = ()) -> None:
        if operand in self._training.weights_only:
            self._mark(_without(self[operand], apart), Role.FEATURE)

    def _call(self, p: Primitive) -> None:
        for function in p.operation.functions:
            for outer, inner in (
                *zip(p.inputs, function.arguments, strict=False),
                *zip(p.outputs, function.results, strict=False),
            ):
                if inner is None or outer.shared:
                    continue
                if outer.rank == inner.rank:
                    self._set(outer, self[inner])
                elif outer.shape[1:] == inner.shape:
                    self._set(outer, (None, *self[inner]))
                    self._mark(self[outer][:1], Role.STEPPED)

    def _follow_ramp(self, p: Primitive) -> None:
        """`x[arange(n), labels]` pairs the rows of `x` with the labels, and mixes nothing."""
        if p.name == "iota":
            self._ramps[p.outputs[0]] = [self[p.outputs[0]][p.params.get("dimension", 0)]]
        elif not any(value in self._ramps for value in p.inputs):
            return
        elif p.name == "concatenate":
            self._ramps[p.outputs[0]] = [self._ramps.get(v, [None])[0] for v in p.inputs]
        elif all(v in self._ramps or not v.rank for v in p.inputs):
            ramp = next(self._ramps[value] for value in p.inputs if value in self._ramps)
            self._ramps.update((output, ramp) for output in p.outputs if not is_float(output))

    def _unknown(self, p: Primitive, output: Value) -> Axes:
        self._mix((d for value in (*p.inputs, output) for d in self[value]), output)
        return ()

    def _elementwise(self, p: Primitive, output: Value) -> Axes:
        operands = [value for value in p.inputs if value.rank]
        if not all(broadcasts_to(value, output) for value in operands):
            return self._unknown(p, output)
        result: Layout = self[operands[0]] if operands else (None,) * output.rank
        for value in operands[1:]:
            result = _pair(result, self[value])
        return result

    def _along_one_axis(self, p: Primitive, output: Value) -> Axes:
        (axes,) = (p.params[key] for key in ("axis", "dimension", "dimensions") if key in p.params)
        result = self._elementwise(p, output)
        self._mix((result[a] for a in (axes if isinstance(axes, list) else [axes])), output)
        return result

    def _resizing(self, p: Primitive, output: Value) -> Axes:
        return self[p.inputs[0]]

    def _window(self, p: Primitive, output: Value) -> Axes:
        layout = self[p.inputs[0]]
        sizes = zip(layout, output.shape, strict=True)
        self._mix((d for d, size in sizes if d and d.size != size), output)
        return layout

    def _broadcast(self, p: Primitive, output: Value) -> Axes:
        placed = dict(zip(p.params["broadcast_dimensions"], self[p.inputs[0]], strict=True))
        return [placed.get(axis) for axis in range(output.rank)]

    def _reshape(self, p: Primitive, output: Value) -> Axes:
        return reshaped(self[p.inputs[0]], p.inputs[0].shape, output.shape)

    def _transpose(self, p: Primitive, output: Value) -> Axes:
        return [self[p.inputs[0]][axis] for axis in p.params["permutation"]]

    def _reduce(self, p: Primitive, output: Value) -> Axes:
        if p.inputs[0].rank == output.rank:  # across devices
            return self[p.inputs[0]]
        return _without(self[p.inputs[0]], p.params["axes"])

    def _unstack(self, p: Primitive, output: Value) -> Axes:
        return _without(self[p.inputs[0]], [p.params["axis"]])

    def _concatenate(self, p: Primitive, output: Value) -> Axes:
        result = list(self[p.inputs[0]])
        axis = p.params["axis" if p.name == "stack" else "dimension"]
        adds_features = 0 < axis == output.rank - 1  # rows then meet, unlike further rows
        for value in p.inputs[1:]:
            if adds_features and p.name != "stack":
                _pair(result[:axis], self[value][:axis])
            result = list(_pair(result, self[value], meet=False))
        if p.name == "stack" or result[axis] is None:  # one item from each turn of a loop
            result[axis : axis + (p.name != "stack")] = [fresh(output.shape[axis])]
            self._mark([result[axis]], Role.STEPPED)
        return result

    def _dot(self, p: Primitive, output: Value) -> Axes:
        contracted, batch = p.params["dimension_numbers"]
        left, right = (self[value] for value in p.inputs)

        def paired(axes: list[list[int]]) -> Layout:
            return _pair([left[a] for a in axes[0]], [right[a] for a in axes[1]])

        self._mark(paired(contracted), Role.MIXED)
        learned, weights = self._training.learned, self._training.weights_only
        free = []
        for side, value in enumerate(p.inputs):
            if side or not weights.issuperset(p.inputs):  # a learned first state has the batch
                self._weigh(value, batch[side])
            free.append(_without(self[value], [*contracted[side], *batch[side]]))
        for side, value in enumerate(p.inputs):
            if batch[side] and value in self._training.weights and any(free[1 - side]):
                self._weigh(value)  # an ensemble: a matrix for each member, and examples for each
        if all(map(any, free)) and all(v in learned and v not in weights for v in p.inputs):
            self._mix([*free[0], *free[1]], output)  # each item meets every other
        return [*paired(batch), *free[0], *free[1]]

    def _convolution(self, p: Primitive, output: Value) -> Axes:
        of_image, of_kernel, of_result = p.params["dimension_numbers"]  # batch, features, space
        image, kernel = (self[value] for value in p.inputs)
        self._weigh(p.inputs[1])
        self._mark(_without(image, of_image[:1]), Role.MIXED)
        axes = [image[of_image[0]], kernel[of_kernel[0]], *(image[a] for a in of_image[2:])]
        return [axes[of_result.index(axis)] for axis in range(output.rank)]

    def _gather(self, p: Primitive, output: Value) -> Axes:
        offsets, collapsed, indexed, *batching = p.params["dimension_numbers"]
        operand, indices = (self[value] for value in p.inputs)
        ours, theirs = batching or ([], [])
        _pair([operand[a] for a in ours], [indices[a] for a in theirs])
        self._weigh(p.inputs[0])
        ramps = self._ramps.get(p.inputs[1], [])
        for column, axis in enumerate(indexed):
            ramp, dimension = ramps[column] if len(ramps) == len(indexed) else None, operand[axis]
            if ramp and dimension and ramp.size == dimension.size:
                dimension.join(ramp)
            else:
                self._mix([dimension], output)
        kept, picked = iter(_without(operand, [*collapsed, *ours])), iter(indices)
        return [next(kept if axis in offsets else picked, None) for axis in range(output.rank)]

    def _scatter(self, p: Primitive, output: Value) -> Axes:
        operand = self[p.inputs[0]]
        self._mix((operand[axis] for axis in p.params["dimension_numbers"][2]), output)
        self._mix(self[p.inputs[1]][:-1], output)
        return operand

    def _enter(self, p: Primitive, output: Value) -> Axes:
        return self[output] if output.passed else _fitted(self[p.inputs[0]], output)

    def _map(self, p: Primitive, output: Value) -> Axes:
        whole, axis = p.inputs[0], p.params["axis"]
        self._weigh(whole, [a for a in range(whole.rank) if a != axis])  # an ensemble
        self._mapped[whole.shape[axis]] = self[whole][axis]
        return _without(self[whole], [axis])

    def _stack_mapped(self, p: Primitive, output: Value) -> Axes:
        axis, inner = p.params["axis"], self[p.inputs[0]]
        return (*inner[:axis], self._mapped.get(output.shape[axis]), *inner[axis:])

    def _begins(self, p: Primitive, output: Value) -> Axes:
        return ()


_RULES: dict[str, Callable[[Layouts, Primitive, Value], Axes]] = {
    "broadcast_in_dim": Layouts._broadcast,
    "concatenate": Layouts._concatenate,
    "conv_general_dilated": Layouts._convolution,
    "dot_general": Layouts._dot,
    "enter": Layouts._enter,
    "gather": Layouts._gather,
    "map": Layouts._map,
    "reduce": Layouts._reduce,
    "reshape": Layouts._reshape,
    "squeeze": Layouts._reshape,
    "stack": Layouts._concatenate,
    "stack-mapped": Layouts._stack_mapped,
    "transpose": Layouts._transpose,
    "unstack": Layouts._unstack,
    **dict.fromkeys(_ALONG_ONE_AXIS, Layouts._along_one_axis),
    **dict.fromkeys(_RESIZING, Layouts._resizing),
    **dict.fromkeys(("fft", "cholesky", "triangular_solve"), Layouts._unknown),
    **dict.fromkeys(("inferred", "view", "random_bits", "random_split"), Layouts._begins),
    **dict.fromkeys(("reduce_window_max", "reduce_window_sum", "top_k"), Layouts._window),
    **dict.fromkeys(("scatter", "scatter-add"), Layouts._scatter),
}


def broadcasts_to(operand: Value, result: Value) -> bool:
    """As a primitive's operands do: at the same rank."""
    part, whole = operand.type.shape, result.type.shape
    if part == whole or len(part) != len(whole):
        return part == whole
    return all(size in (1, full) for size, full in zip(part, whole, strict=True))


def _pair(ours: Axes, theirs: Axes, *, meet: bool = True) -> Layout:
    paired = []
    for one, another in zip(ours, theirs, strict=True):
        if one is not None and another is not None and one is not another:
            (one.line_up if meet else one.join)(another)
        paired.append(one or another)
    return tuple(paired)


def _without(axes: Axes, dropped: Sequence[int]) -> Layout:
    return tuple(dimension for axis, dimension in enumerate(axes) if axis not in dropped)


def _fitted(axes: Axes, value: Value) -> Layout:
    """`axes` at the sizes of `value`, less the first if a loop took it; new ones where unknown."""
    shape = value.type.shape
    if len(axes) == len(shape) + 1 and tuple(d.size if d else 1 for d in axes[1:]) == shape:
        axes = axes[1:]
    if len(axes) != len(shape):
        return tuple(map(fresh, shape))
    return tuple([d.resized(n) if d else fresh(n) for d, n in zip(axes, shape, strict=True)])


@lru_cache(maxsize=1)
def layouts_of(graph: Graph) -> Layouts:
    return Layouts(training_of(graph))
