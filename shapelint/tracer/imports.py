"""Calls back when the program has imported a module, so that no hook comes before its time."""

from __future__ import annotations

import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, Callable

Callback = Callable[[Any], None]


def _any(name: str) -> str:
    return "*." + name.rpartition(".")[2]


class _Watcher:
    def __init__(self) -> None:
        self.callbacks: dict[str, list[Callback]] = {}
        self._finding: set[str] = set()

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name in self._finding or not (name in self.callbacks or _any(name) in self.callbacks):
            return None
        self._finding.add(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._finding.discard(name)
        if spec is not None and spec.loader is not None:
            spec.loader = _NotifyingLoader(spec.loader, self)  # type: ignore[assignment]
        return spec


class _NotifyingLoader:
    def __init__(self, loader: Any, watcher: _Watcher) -> None:
        self._loader = loader
        self._watcher = watcher

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        spec: Any = module.__spec__
        spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        callbacks = self._watcher.callbacks
        lasting = () if spec.submodule_search_locations else callbacks.get(_any(spec.name), ())
        for callback in (*callbacks.pop(spec.name, ()), *lasting):
            callback(module)


_watcher = _Watcher()


def when_imported(name: str, callback: Callback) -> None:
    """Call `callback(module)` once `name` has been imported: now, if it already is.

    `*.name` stands for every single-file module of that name, in any package or in none.
    """
    if name in sys.modules:
        callback(sys.modules[name])
        return
    for loaded, module in list(sys.modules.items()) if name.startswith("*.") else ():
        if _any(loaded) == name and not hasattr(module, "__path__"):
            callback(module)
    _watcher.callbacks.setdefault(name, []).append(callback)
    if _watcher not in sys.meta_path:
        sys.meta_path.insert(0, _watcher)


def announce(name: str, module: Any) -> None:
    """For a module that has come into `sys.modules` without being loaded."""
    for callback in _watcher.callbacks.pop(name, ()):
        callback(module)


def forget_callbacks() -> None:
    _watcher.callbacks.clear()
    if _watcher in sys.meta_path:
        sys.meta_path.remove(_watcher)
