"""In a fork: hides the imported libraries, and gives each module back when it is asked for.

So a program sees just the modules that it would have loaded itself, and one that forgot an import
still crashes. Where it has done something that could have changed an import, the fork gives up.
"""

from __future__ import annotations

import copy
import os
import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any, Callable, Iterable, NamedTuple, NoReturn

from .. import FOLDER, imports
from ..dry_run.reads import Reads
from ..recording.stacks import is_installed, is_standard, outward
from . import settings
from .interference import Interference
from .libraries import Import, Libraries
from .packages import file_of, is_neutral, namespace_of, package_of
from .settings import Settings

# Who asks for a module: the program at its top level or in a function, or a library likewise.
_TOP_LEVEL, _FUNCTION, _LIBRARY_IMPORT, _LIBRARY_CALL = range(4)


class _Start(NamedTuple):
    """How things stood when the program began an import that it makes itself."""

    asker: int
    settings: Settings
    modules: set[str]
    is_plain: bool


class Lender:
    """`give_up(reason, module)` ends the trace, which then counts for nothing.

    The module, if one is named, cannot be imported ahead of this program under any settings.
    """

    def __init__(
        self, libraries: Libraries, reads: Reads, give_up: Callable[[str, str], NoReturn]
    ) -> None:
        # What the next warm tracer may import for this program, and under which of its settings.
        self.asked: dict[str, Settings] = {}
        self._libraries = libraries
        self._reads = reads
        self._give_up = give_up
        self._usual = settings.current()  # with all that libraries have set since
        self._hidden: dict[str, Any] = {}
        self._attributes: set[str] = set()  # hidden modules that their package had by that name
        self._settled: set[str] = set()  # imports whose effects have been repeated
        self._starts: dict[str, _Start] = {}
        self._interference = Interference(self)

    def install(self) -> None:
        modules = sys.modules
        self._hidden = {
            name: modules[name] for name in self._libraries.loaded_by if name in modules
        }
        for name, module in self._hidden.items():
            parent, _, last = name.rpartition(".")
            namespace = namespace_of(modules.get(parent))
            if namespace.get(last) is module:
                del namespace[last]
                self._attributes.add(name)
        for name in self._hidden:
            del modules[name]
        sys.meta_path.insert(0, self)

    def unasked(self) -> list[str]:
        """The imports that may have changed the trace, although its program did not make them."""
        made = (each.module for each in self._libraries.imports)
        return [name for name in made if name in self._hidden and not is_neutral(name)]

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self._hidden:
            self._watch_real_import(name, path)
            return None
        own = namespace_of(self._hidden[name]).get("__spec__")
        spec = copy.copy(own) if own and own.name == name else ModuleSpec(name, None)
        spec.loader = _Loan(self._hidden[name], own, lambda: self._lend(name))
        return spec

    def _lend(self, name: str) -> None:
        needed = self._needs(name)
        lent = {each: self._hidden[each] for each in sorted(needed) if each in self._hidden}
        installed = [each for each, module in lent.items() if is_installed(file_of(module))]
        made = {id(each): each for each in map(self._libraries.loaded_by.get, installed) if each}
        asker, own = _asker(), self._own_settings()
        obstacle = self._interference.with_names(needed, self._hidden)
        if installed:
            obstacle = obstacle or self._interference.with_libraries() or _probed(made.values())
        if obstacle:
            self._give_up(obstacle, name)
        if name in installed:
            self._note(name, asker, own)
        for each in made.values():
            if difference := _difference(each, name, asker, own):
                self._give_up(difference, "")
        self._reveal(lent)
        for each in made.values():
            if each.module not in self._settled and (
                is_neutral(each.module) or each.module in lent
            ):
                self._settled.add(each.module)
                self._usual.update(each.effects)
                settings.apply(each.effects)
                self._reads.add(each.seen)
        self._interference.remember(installed)

    def _needs(self, name: str) -> set[str]:
        """The hidden modules that importing `name` would load, and all else that it asks for."""
        found, pending = {name}, [name]
        while pending:
            module = pending.pop()
            if module in self._hidden:
                new = {module.rpartition(".")[0], *self._libraries.asks_for.get(module, ())} - found
                found |= new
                pending += new
        return found - {""}

    def _reveal(self, modules: dict[str, Any]) -> None:
        sys.modules.update(modules)
        for name, module in modules.items():
            self._hidden.pop(name, None)
            if name in self._attributes:
                parent, _, last = name.rpartition(".")
                namespace_of(sys.modules.get(parent))[last] = module
        for name, module in modules.items():
            imports.announce(name, module)

    def _watch_real_import(self, name: str, path: Any) -> None:
        asker = _asker()
        spec = None if asker == _LIBRARY_IMPORT else PathFinder.find_spec(name, path)
        if spec is None or not is_installed(spec.origin or ""):
            return
        if name not in self._starts:
            imports.when_imported(name, lambda _: self._imported(name, self._starts.pop(name)))
        is_plain = not self._interference.with_libraries()
        self._starts[name] = _Start(asker, settings.current(), set(sys.modules), is_plain)

    def _imported(self, name: str, start: _Start) -> None:
        own, after = settings.changes(self._usual, start.settings), settings.current()
        options = {key: value for key, value in after.items() if key[0] != "$"}  # now defined
        self._usual = {**options, **self._usual, **settings.changes(start.settings, after)}
        self._interference.remember(set(sys.modules) - start.modules)
        if start.is_plain:
            self._note(name, start.asker, own)

    def _note(self, name: str, asker: int, own: Settings) -> None:
        if asker == _TOP_LEVEL or (asker != _LIBRARY_IMPORT and is_neutral(name)):
            self.asked[name] = {} if _is_librarys_own(name, asker) else own

    def _own_settings(self) -> Settings:
        return settings.changes(self._usual, settings.current())


class _Loan:
    """A loader whose module exists already."""

    def __init__(self, module: Any, spec: ModuleSpec | None, lend: Callable[[], None]) -> None:
        self._module, self._spec, self._lend = module, spec, lend

    def __getattr__(self, name: str) -> Any:
        return getattr(self._spec and self._spec.loader, name)

    def create_module(self, spec: ModuleSpec) -> Any:
        return self._module

    def exec_module(self, module: Any) -> None:
        namespace_of(module)["__spec__"] = self._spec
        self._lend()


def _probed(made: Iterable[Import]) -> str:
    found = (name for each in made for name in each.probes if os.path.lexists(name))
    return next((f"a library would read `{name}`" for name in found), "")


def _difference(made: Import, name: str, asker: int, own: Settings) -> str:
    """How the program's import of `name` differs from the one that was made for it."""
    if made.settings != own and not _is_librarys_own(name, asker):
        return f"`{name}` was imported under other settings"
    if not is_neutral(made.module) and made.module == name and asker != _TOP_LEVEL:
        return f"`{name}` is no longer imported at the top level"
    return ""


def _is_librarys_own(name: str, asker: int) -> bool:
    """A library that loads a part of itself late does so under whatever is set just then."""
    return asker == _LIBRARY_CALL and package_of(name) != name


def _asker() -> int:
    codes = [
        frame.f_code
        for frame in outward(sys._getframe(1))
        if not frame.f_code.co_filename.startswith(("<", FOLDER))
        and not is_standard(frame.f_code.co_filename)
    ]
    if any(code.co_name == "<module>" and is_installed(code.co_filename) for code in codes):
        return _LIBRARY_IMPORT
    if codes and is_installed(codes[0].co_filename):
        return _LIBRARY_CALL
    return _TOP_LEVEL if all(code.co_name == "<module>" for code in codes) else _FUNCTION
