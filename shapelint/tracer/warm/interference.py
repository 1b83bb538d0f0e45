"""Notices what a program has done that could change an import which is still to come."""

from __future__ import annotations

import contextlib
import operator
import os
import sys
import warnings
from importlib.machinery import PathFinder
from typing import Any, Iterable, Mapping

from ..recording.stacks import is_installed, is_standard
from .packages import file_of, namespace_of, package_of

_DEPTH = 1  # programs patch `jax` and `jax.numpy`, and seldom anything deeper


class Interference:
    """Each question is answered with a reason, or with nothing."""

    def __init__(self, finder: Any) -> None:
        self._finder = finder
        self._originals = dict(sys.modules)
        self._members: dict[str, dict[str, Any]] = {}
        self._errors = _warnings_as_errors()

    def remember(self, modules: Iterable[str]) -> None:
        """Note what these libraries hold, now that they have been imported."""
        for name in modules:
            module = sys.modules.get(name)
            if name.count(".") <= _DEPTH and "._" not in name and is_installed(file_of(module)):
                self._members[name] = namespace_of(module).copy()

    def with_libraries(self) -> str:
        if sys.meta_path[0] is not self._finder:
            return "the program has a finder of its own"
        if _warnings_as_errors() != self._errors:
            return "the program turns warnings into errors"
        for name, members in self._members.items():
            now = namespace_of(sys.modules.get(name))
            if len(now) >= len(members) and all(map(operator.is_, members.values(), now.values())):
                continue
            for key, member in members.items():
                if now.get(key) is not member and key[:1] != "_":
                    return f"the program replaced `{name}.{key}`"
        return ""

    def with_names(self, names: set[str], hidden: Mapping[str, Any]) -> str:
        """Whether one of `names` would now be another module, or be found where it was absent."""
        for name in names - {"__main__"}:
            original = self._originals.get(name)
            if sys.modules.get(name, original) is not original:
                return f"the program has its own `{name}`"
        for name in _own_names().intersection(map(package_of, names)):
            if name in hidden or name not in self._originals:
                spec = None if name in sys.builtin_module_names else PathFinder.find_spec(name)
                # A hidden namespace package has no origin. What was absent matches none.
                origin = (file_of(hidden[name]) or None) if name in hidden else ""
                if spec and spec.origin != origin:
                    return f"the project has its own `{name}`"
        return ""


def _warnings_as_errors() -> list[Any]:
    return [each for each in warnings.filters if each[0] == "error"]


def _own_names() -> set[str]:
    """What lies in the folders of the import path that hold no libraries."""
    names: set[str] = set()
    for folder in sys.path:
        if isinstance(folder, str) and not is_installed(folder) and not is_standard(folder):
            with contextlib.suppress(OSError):
                names.update(map(package_of, os.listdir(folder or os.curdir)))
    return names
