"""Imports libraries ahead of any program, and notes all that each import did."""

from __future__ import annotations

import builtins
import importlib
import importlib.util
import os
import sys
import threading
from collections import defaultdict
from contextlib import contextmanager
from typing import Any, Iterator, NamedTuple

from ..dry_run.reads import Reads, Seen
from ..recording.stacks import is_installed, is_standard
from . import settings
from .packages import file_of, namespace_of
from .settings import Settings


class Unsafe(Exception):
    """What was imported rules out a fork, or would be missed by one."""


class Import(NamedTuple):
    module: str
    settings: Settings  # the program's own, under which it was made
    effects: Settings  # what it set
    seen: Seen
    probes: list[str]  # the names that it looked for in the working folder


class Libraries:
    def __init__(self, reads: Reads) -> None:
        self.imports: list[Import] = []
        self.loaded_by: dict[str, Import] = {}
        self.asks_for: dict[str, set[str]] = defaultdict(set)  # absent modules too
        self.editable: list[str] = []  # the files loaded that are neither installed nor standard
        self._reads = reads
        self._loading: list[str] = []
        self._known: set[str] = set()

    def load(self, module: str, given: Settings) -> None:
        """Raises `Unsafe`, after which this process is of no use."""
        before, descriptors = set(sys.modules), _count("fd")
        try:
            start = settings.current()
            settings.apply(given)
            prepared = settings.current()
            self._reads.take()
            with self._noting_imports():
                if not _is_module(module):
                    settings.apply(settings.changes(prepared, start))
                    return
                importlib.import_module(module)
            seen, end = self._reads.take(), settings.current()
            settings.apply(settings.changes(end, start))
        except BaseException as error:
            raise Unsafe(f"it raised {error!r}") from None
        here = [path for path in seen.existed if os.path.dirname(path) == os.getcwd()]
        probes = [os.path.basename(path) for path in here if not os.path.isdir(path)]
        if any(map(os.path.lexists, probes)):
            raise Unsafe("it read a file in the working folder")
        if any(os.path.lexists(path) for path, existed in seen.existed.items() if not existed):
            raise Unsafe("it made a file")
        if _count("fd") != descriptors:
            raise Unsafe("it keeps a file open")
        require_one_thread()
        made = Import(module, given, settings.changes(prepared, end), seen, probes)
        self.imports.append(made)
        self._attribute(set(sys.modules) - before, made)

    def new_files(self) -> list[str]:
        """Those of the modules that have been loaded since the last call, by anyone."""
        files = set(map(file_of, list(sys.modules.values()))) - self._known - {""}
        self._known |= files
        self.editable += [f for f in files if not is_installed(f) and not is_standard(f)]
        return sorted(files)

    def _attribute(self, modules: set[str], made: Import) -> None:
        """An extension may put its submodules in `sys.modules` itself. They come with it."""
        for name in sorted(modules):
            parent = name.rpartition(".")[0]
            if name not in self.asks_for and parent in self.loaded_by:
                self.asks_for[parent].add(name)
            elif name not in self.asks_for:
                continue
            self.loaded_by[name] = made

    @contextmanager
    def _noting_imports(self) -> Iterator[None]:
        """A statement reaches only `__import__` if its module is loaded; `import_module` never."""
        machinery: Any = sys.modules["importlib._bootstrap"]
        statement, find_and_load = builtins.__import__, machinery._find_and_load
        loading, asks_for = self._loading, self.asks_for

        def noting_statement(
            name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
        ) -> Any:
            module = statement(name, globals, locals, fromlist, level)
            if loading:
                package = (globals or {}).get("__package__") if level else None
                full = importlib.util.resolve_name("." * level + name, package)
                names = namespace_of(module).get("__all__", ()) if fromlist == ("*",) else fromlist
                members = (f"{full}.{each}" for each in names or ())
                asks_for[loading[-1]].update((full, *filter(sys.modules.__contains__, members)))
            return module

        def noting_load(name: str, *args: Any) -> Any:
            if loading:
                asks_for[loading[-1]].add(name)
            asks_for.setdefault(name, set())
            loading.append(name)
            try:
                return find_and_load(name, *args)
            finally:
                loading.pop()

        builtins.__import__, machinery._find_and_load = noting_statement, noting_load
        try:
            yield
        finally:
            is_replaced = builtins.__import__ is not noting_statement
            builtins.__import__, machinery._find_and_load = statement, find_and_load
        if is_replaced:
            raise Unsafe("it replaced `__import__`")


def _is_module(name: str) -> bool:
    """`from jax import jit` looks as if it might name one. Its parent has been imported."""
    parent = name.rpartition(".")[0]
    if parent in sys.modules and "__path__" not in namespace_of(sys.modules[parent]):
        return False
    return importlib.util.find_spec(name) is not None


def require_one_thread() -> None:
    """A fork has only the thread that made it, and would wait for the others' locks for ever."""
    if _count("task") > 1 and threading.active_count() == 1:
        child = os.fork()  # OpenBLAS ends its threads before a fork, and starts them on demand
        if not child:
            os.kill(os.getpid(), 9)
        os.waitpid(child, 0)
    if _count("task") > 1:
        raise Unsafe("it started a thread")


def _count(kind: str) -> int:
    return len(os.listdir(f"/proc/self/{kind}"))
