"""Tells when two arrays are the same random key, and lists the draws made from each."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from shapelint.plugin.trace import Graph, Operation, Value
from shapelint_rules.silent.code.places import in_init
from shapelint_rules.silent.randomness.sameness import signature

_SAME_KEY = {"random_wrap", "random_unwrap", "copy", "stage", "device_put", "convert_element_type"}
_DERIVING = {"random_split", "random_fold_in", "_threefry_split", "_threefry_fold_in", "_split"}
_PICKING = {"slice", "dynamic_slice", "gather", "squeeze", "unstack", "_unstack", "reshape"}
_MAX_CALLS = 4  # of one function from one line
_MAX_DEPTH = 64  # steps from a function's argument to a key


@dataclass(eq=False)
class Key:
    """`root`, after some splits, folds and subscripts. Equal keys are one object."""

    root: Value
    steps: tuple[object, ...] | None = ()  # None when there are too many to replay
    children: dict[object, Key] = field(default_factory=dict)

    def then(self, step: object) -> Key:
        if step not in self.children:
            is_deep = self.steps is None or len(self.steps) >= _MAX_DEPTH
            self.children[step] = Key(self.root, None if is_deep else (*(self.steps or ()), step))
        return self.children[step]


class Draw(NamedTuple):
    key: Key
    sampler: Operation
    operation: Operation  # the sampler itself, or a call of a traced function that holds it


class Keys:
    def __init__(self, graph: Graph) -> None:
        self.draws: dict[Key, list[Draw]] = defaultdict(list)
        self._keys: dict[Value, Key] = {}
        self._numbers: dict[Value, object] = {}  # equal for scalars computed alike from constants
        self._by_root: dict[Value, list[Draw]] = defaultdict(list)
        self._calls: Counter[object] = Counter()
        for operation in graph.operations:
            if any(value.shared for value in operation.inputs):
                continue
            if operation.kind != "jax":
                if operation.name == "view" and _is_rewrapping(operation):
                    self._keys[operation.outputs[0]] = self.of(operation.inputs[0])
                continue
            if operation.functions:
                self._call(operation)
            elif not is_sampler(operation):
                self._derive(operation)
            elif not in_init(operation.call):
                key = next(filter(is_key, operation.inputs))
                self._add(Draw(self.of(key), operation, operation))

    def of(self, value: Value) -> Key:
        if value not in self._keys:
            self._keys[value] = Key(value)
        return self._keys[value]

    def is_constant(self, key: Key) -> bool:
        seeding = key.root.producer
        if seeding is None or seeding.name != "random_seed":
            return False
        return self._number(seeding.inputs[0]) is not None

    def _add(self, draw: Draw) -> None:
        self.draws[draw.key].append(draw)
        self._by_root[draw.key.root].append(draw)

    def _call(self, operation: Operation) -> None:
        self._calls[operation.stack] += 1
        if self._calls[operation.stack] > _MAX_CALLS or operation.name in ("scan", "while"):
            return
        self._hand_on(operation)
        made: dict[Key, Operation] = {}
        for function in operation.functions:
            for operand, argument in zip(operation.inputs, function.arguments, strict=False):
                if argument is None or argument.type != operand.type:
                    continue
                for draw in self._by_root.get(argument, ()):
                    if draw.key.steps is not None:
                        key = self.of(operand)
                        for step in draw.key.steps:
                            key = key.then(step)
                        made.setdefault(key, draw.sampler)
        for key, sampler in made.items():
            self._add(Draw(key, sampler, operation))

    def _hand_on(self, operation: Operation) -> None:
        """A training state may go through a step with its key unchanged."""
        (arguments, results), *branches = operation.functions
        operands = dict(zip(arguments, operation.inputs, strict=False))
        for result, output in zip(results, operation.outputs, strict=False):
            if result is not None and result in operands and is_key(output) and not branches:
                self._keys[output] = self.of(operands[result])

    def _derive(self, operation: Operation) -> None:
        if not operation.inputs or any(value.shared for value in operation.outputs):
            return
        first, *others = operation.inputs
        if is_key(first) and operation.name in _SAME_KEY:
            self._keys[operation.outputs[0]] = self.of(first)
        elif is_key(first) and operation.name in _DERIVING | _PICKING:
            numbers = tuple(map(self._number, others))
            for index, output in enumerate(operation.outputs if None not in numbers else ()):
                step = (signature(operation), numbers, index)
                self._keys[output] = self.of(first).then(step)
        elif all(size == 1 for value in operation.outputs for size in value.shape):
            numbers = tuple(map(self._number, operation.inputs))
            if None not in numbers and len(operation.outputs) == 1:
                self._numbers[operation.outputs[0]] = hash((signature(operation), repr(numbers)))

    def _number(self, value: Value) -> object:
        return self._numbers.get(value) if value.constant is None else str(value.constant)


def is_key(value: Value) -> bool:
    return value.type.dtype.startswith("key") or (value.type.dtype == "uint32" and value.rank > 0)


def _is_rewrapping(view: Operation) -> bool:
    return any(value.type.dtype.startswith("key") for value in (*view.inputs, *view.outputs))


def is_sampler(operation: Operation) -> bool:
    if not any(value.type.dtype.startswith("key") for value in operation.inputs):
        return False
    return not any(map(is_key, operation.outputs)) or operation.name == "random_bits"
