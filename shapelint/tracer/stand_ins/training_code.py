"""Tells from the user's source which statements may lead to a gradient."""

from __future__ import annotations

import ast
import re
from typing import Any

from .. import jax_private
from ..endings.source_index import SourceIndex, last_name
from .ledger import ledger

_GRADIENT = re.compile(r"(filter_)?(value_and_)?grad|vjp|apply_gradients")


class TrainingCode:
    """Functions are matched by name alone, so it errs towards saying yes."""

    def __init__(self, index: SourceIndex) -> None:
        self._index = index
        self._names: set[str] = set()
        self._files_read = 0

    def leads_to_gradient(self, node: Any) -> bool:
        if self._files_read != len(ledger.paths):
            self._files_read = len(ledger.paths)
            self._names = _training_names([self._index.add(path) for path in list(ledger.paths)])
        return node is None or not self._names.isdisjoint(_invoked(node))

    def trains_at(self, path: str, line: int) -> bool:
        return self.leads_to_gradient(self._index.statement_at(path, line))


def is_on_host() -> bool:
    """Outside every model and every transform."""
    return ledger.tape.thread.call is None and not jax_private.is_tracing()


def _training_names(trees: list[ast.Module]) -> set[str]:
    """Of the functions that take a gradient, those that call them, and the variables of either."""
    nodes = [node for tree in trees for node in ast.walk(tree)]
    called = {last_name(node.func) for node in nodes if isinstance(node, ast.Call)}
    bodies: list[tuple[str, set[str]]] = []
    for node in nodes:
        if isinstance(node, ast.FunctionDef):
            is_special = node.name in ("__init__", "__call__") and hasattr(node.parent, "name")  # type: ignore[attr-defined]
            bodies.append((node.parent.name if is_special else node.name, _invoked(node)))  # type: ignore[attr-defined]
        elif isinstance(node, ast.Assign):
            targets = {last_name(each) for target in node.targets for each in ast.walk(target)}
            invoked = _invoked(node.value) | {last_name(node.value)}
            bodies += [(name, invoked) for name in targets & called - {""}]
    names = {name for _, invoked in bodies for name in invoked if _GRADIENT.fullmatch(name)}
    names.update(filter(_GRADIENT.fullmatch, called))
    while True:
        more = {name for name, invoked in bodies if not names.isdisjoint(invoked)} - names
        if not more:
            return names
        names |= more


def _invoked(tree: Any) -> set[str]:
    """What it calls, or hands to a call, or is decorated with."""
    parts: list[Any] = []
    for node in ast.walk(tree):
        if isinstance(node, ast.Call):
            parts += [node.func, *node.args, *(each.value for each in node.keywords)]
        parts += getattr(node, "decorator_list", ())
    return set(map(last_name, parts)) - {""}
