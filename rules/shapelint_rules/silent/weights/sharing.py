"""Layers that are called twice where two layers were meant."""

import ast
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple

from shapelint.plugin import Span
from shapelint.plugin.trace import Call, Graph, Value, is_float, training_of
from shapelint_rules.silent.axes.batch import is_reduction
from shapelint_rules.silent.code.syntax import assigned_attribute, own_attribute, syntax_of
from shapelint_rules.silent.randomness.keys import is_sampler

_MAX_CALLS = 4
_PRODUCTS = ("dot_general", "conv_general_dilated")


class Mixup(NamedTuple):
    used: str
    first: Span
    again: Span
    twin: str
    twin_made: Span


@lru_cache(maxsize=1)
def repeated_calls(graph: Graph) -> list[list[Call]]:
    """The calls of each layer that has weights and that one call of its owner runs repeatedly."""
    weighted = {
        call
        for parameter in graph.parameters
        if parameter.collection == "params"
        for call in parameter.call.outward()
    }
    groups = defaultdict(list)
    for call in graph.calls:
        if call.kind == "module" and call.method == "__call__" and call in weighted and call.parent:
            groups[call.parent, call.path].append(call)
    return [calls for calls in groups.values() if len(calls) > 1]


def mixups(graph: Graph) -> Iterator[Mixup]:
    syntax = syntax_of(graph)
    for spans in dict.fromkeys(tuple(c.span for c in calls[:2]) for calls in repeated_calls(graph)):
        first, again = spans
        if first is None or again is None or first == again:
            continue
        names = [{own_attribute(call.func) for call in syntax.calls(s)} for s in (first, again)]
        used = next(iter((names[0] & names[1]) - {None}), None)
        statement = syntax.statement(again)
        owner = syntax.class_around(statement) if statement else None
        if used is None or owner is None:
            continue
        made = {
            assigned_attribute(node): node.value
            for node in ast.walk(owner)
            if isinstance(node, ast.Assign) and isinstance(node.value, ast.Call)
        }
        for twin, call in made.items():
            is_twin = used in made and ast.dump(call.func) == ast.dump(made[used].func)
            if twin is not None and is_twin and syntax.is_never_read(twin, owner):
                yield Mixup(used, first, again, twin, syntax.span(again.path, call))
                break


def duplicates(graph: Graph) -> Iterator[tuple[Call, Call]]:
    """Two calls of one layer on the same arrays, whose equal results are then used as two things.

    Results that go on through further weights are only computed twice, which is harmless.
    """
    seen = set()
    for calls in repeated_calls(graph) if graph.losses else ():
        for first, second in combinations(calls[:_MAX_CALLS], 2):
            if (first.span, second.span) in seen or not _is_repeat(graph, first, second):
                continue
            seen.add((first.span, second.span))
            if not _is_copied_line(graph, first, second):
                continue
            if _before_next_layer(graph, first) & _before_next_layer(graph, second):
                yield first, second


def _is_repeat(graph: Graph, first: Call, second: Call) -> bool:
    given, training = list(first.inputs.values()), training_of(graph)
    if (first.inputs, first.settings) != (second.inputs, second.settings):
        return False
    if not given or not all(is_float(value) and not value.shared for value in given):
        return False
    if first.span == second.span or first not in _with_matrices(graph):
        return False  # one norm often serves query, key and value
    if any(training.has_gradient.isdisjoint(call.outputs.values()) for call in (first, second)):
        return False
    between = graph.operations[first.position : second.position]
    inside = (op for op in between if op.call and first in op.call.outward())
    return not any(map(is_sampler, inside))


def _is_copied_line(graph: Graph, first: Call, second: Call) -> bool:
    """Two towers that are tied on purpose may be given one array under two names."""
    syntax = syntax_of(graph)
    one, other = (syntax.calls(call.span) if call.span else [] for call in (first, second))
    if {ast.dump(call) for call in one} & {ast.dump(call) for call in other}:
        return True
    owner = syntax.class_around(other[0]) if other else None
    made = _constructors(owner) if owner else {}
    ran = {call.path[-1] for call in graph.calls if call.parent is first.parent and call.path}
    idle = (name for name in made if name not in ran)
    return any(made[name] == made.get(first.path[-1]) for name in idle)


def _constructors(owner: ast.ClassDef) -> dict[str | None, str]:
    """For each attribute, the call that makes it."""
    return {
        assigned_attribute(node): ast.dump(node.value.func)
        for node in ast.walk(owner)
        if isinstance(node, ast.Assign) and isinstance(node.value, ast.Call)
        if assigned_attribute(node)
    }


@lru_cache(maxsize=1)
def _with_matrices(graph: Graph) -> set[Call]:
    matrices = (p for p in graph.parameters if p.value is not None and p.value.rank > 1)
    return {call for p in matrices if p.collection == "params" for call in p.call.outward()}


def _before_next_layer(graph: Graph, call: Call) -> set[Value]:
    training = training_of(graph)
    found = set(call.outputs.values())
    pending = list(found)
    while pending:
        for p in training.users.get(pending.pop(), ()):
            if not p.outputs:
                continue
            is_layer = p.name in _PRODUCTS and not training.weights_only.isdisjoint(p.inputs)
            if not (is_layer or p.operation.functions or is_reduction(p)):
                arrays = {v for v in p.outputs if v.rank and v in training.has_gradient} - found
                found |= arrays
                pending += arrays
    return found
