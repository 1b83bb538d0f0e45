"""The project's files, read on demand, and which file an import means."""

import os
import sys
from collections.abc import Iterator, Mapping
from enum import IntEnum
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from shapelint.findings import Span
from shapelint.source import syntax as s
from shapelint.source.cache import Cache, digest
from shapelint.source.limits import MAX_CHARACTERS
from shapelint.source.outline import JAX_PACKAGES, Outline, imports_jax, outline
from shapelint.source.syntax import Located, Tree
from shapelint.source.text import Positions, Text, Unreadable, decode

_LIBRARIES = JAX_PACKAGES | {"numpy"}
# Among a class's bases, or as the name of a framework that a file passes on.
_MODULE_WORDS = frozenset({"Module", "RNNCore", "linen", "nnx", "haiku", "equinox", "ninjax"})
_MOST_BYTES_SEARCHED = 64 << 20
_LAYER_MODULES = ("flax.linen", "flax.nnx", "haiku", "equinox.nn")


class _Offer(IntEnum):
    """What an import seems to bring from the project."""

    NOTHING = 0
    OTHER = 1  # something from a file that uses a framework
    MODULE_CLASS = 2


class File:
    def __init__(self, path: str, unsaved: str | None, cache: Cache) -> None:
        self.path = path
        self.folder = os.path.dirname(path)
        self.saved = unsaved is None
        self._unsaved = unsaved
        self._cache = cache

    def _content(self) -> bytes | str:
        if self._unsaved is not None:
            return self._unsaved
        try:
            if self.path.endswith(".py") and os.path.getsize(self.path) > 4 * MAX_CHARACTERS:
                raise Unreadable(f"longer than the limit of {MAX_CHARACTERS:,} characters")
            with open(self.path, "rb") as stream:
                return stream.read()
        except OSError as error:
            raise Unreadable(f"cannot read it: {error.strerror}") from error

    def may_import_jax(self) -> bool:
        """Judged by its raw bytes. One that cannot be opened may."""
        if self._unsaved is not None:
            return imports_jax(self._unsaved.encode(errors="replace"))
        try:
            with open(self.path, "rb") as stream:
                return imports_jax(stream.read(_MOST_BYTES_SEARCHED))
        except OSError:
            return True

    @cached_property
    def digest(self) -> str:
        try:
            content = self._content()
        except Unreadable as error:
            content = str(error)
        return digest(content.encode(errors="replace") if isinstance(content, str) else content)

    @cached_property
    def text(self) -> Text:
        return decode(self.path, self._content())

    @cached_property
    def outline(self) -> Outline:
        found = self._cache.get(Outline, self.path, self.digest)
        if found is None:
            try:
                text = decode(self.path, self._content())
                found = replace(outline(text.code), refused_cells=tuple(text.refused_cells))
            except Unreadable as error:
                found = Outline(problem=str(error))
            self._cache.put(self.path, self.digest, found, on_disk=self.saved)
        return found

    @cached_property
    def tree(self) -> Tree:
        """Empty, with a `problem`, if the file cannot be read or parsed."""
        found = self._cache.get(Tree, self.path, self.digest)
        if found is None:
            from shapelint.source.parsing.parse import parse

            try:
                found = parse(self.text)
            except Unreadable as error:
                found = Tree([], [], str(error))
            self._cache.put(self.path, self.digest, found, on_disk=self.saved)
        return found

    @cached_property
    def bindings(self) -> dict[str, list[s.Node]]:
        """The statements at the top level that bind each name."""
        found: dict[str, list[s.Node]] = {}
        for node in s.statements(each for each in self.tree.body if not s.is_main_guard(each)):
            match node:
                case s.Function(name=name) | s.Class(name=name) | s.Import(alias=name):
                    names = [name]
                case s.Assign():
                    names = [name for target in node.targets for name in s.bound_names(target)]
                case _:
                    names = []
            for name in names:
                found.setdefault(name, []).append(node)
        return found

    @cached_property
    def positions(self) -> Positions:
        return Positions(self.path, self.text)

    def span(self, node: Located) -> Span:
        return self.positions.span(node.start, node.end)

    def code(self, node: Located) -> str:
        return self.text.code[node.start : node.end]


class Index:
    def __init__(self, root: Path, cache_dir: Path | None, unsaved: Mapping[Path, str]) -> None:
        self.root = os.path.abspath(root)
        self.cache = Cache(cache_dir)
        self._unsaved = {os.path.abspath(path): text for path, text in unsaved.items()}
        self._files: dict[str, File] = {}
        self._listings: dict[str, frozenset[str]] = {}
        self._found: dict[tuple[str, str], str] = {}
        self._near: dict[str, bool] = {}
        self._offers: dict[tuple[str, str], _Offer] = {}

    def file(self, path: str) -> File:
        if path not in self._files:
            self._files[path] = File(path, self._unsaved.get(path), self.cache)
        return self._files[path]

    def listing(self, folder: str) -> frozenset[str]:
        if folder not in self._listings:
            try:
                self._listings[folder] = frozenset(os.listdir(folder))
            except OSError:
                self._listings[folder] = frozenset()
        return self._listings[folder]

    def package_parent(self, folder: str) -> str:
        """The nearest folder that is not itself a package."""
        while "__init__.py" in self.listing(folder) and folder != os.path.dirname(folder):
            folder = os.path.dirname(folder)
        return folder

    def search_path(self, folder: str) -> Iterator[str]:
        """Where absolute imports made in `folder` may lead, the likeliest first."""
        yield self.package_parent(folder)
        yield folder
        while folder.startswith(self.root + os.sep):
            folder = os.path.dirname(folder)
            yield folder
        yield self.root
        yield os.path.join(self.root, "src")

    def find(self, folder: str, module: str) -> str:
        """The project's file, or folder without `__init__.py`, that `module` names, or ""."""
        if (folder, module) not in self._found:
            self._found[folder, module] = self._find(folder, module)
        return self._found[folder, module]

    def _find(self, folder: str, module: str) -> str:
        name = module.lstrip(".")
        parts = name.split(".") if name else []
        if name != module:
            for _ in range(len(module) - len(name) - 1):
                folder = os.path.dirname(folder)
            return self._below(folder, parts)
        if parts[0] in _LIBRARIES:
            return ""
        if parts[0] in sys.stdlib_module_names:
            return "" if "__init__.py" in self.listing(folder) else self._below(folder, parts)
        found = [path for base in self.search_path(folder) if (path := self._below(base, parts))]
        return next((path for path in found if path.endswith(".py")), found[0] if found else "")

    def _below(self, folder: str, parts: list[str]) -> str:
        for position, part in enumerate(parts, 1):
            names, folder = self.listing(folder), os.path.join(folder, part)
            is_package = part in names and "__init__.py" in self.listing(folder)
            if position == len(parts) and f"{part}.py" in names and not is_package:
                return f"{folder}.py"
            if part not in names:
                return ""
        if "__init__.py" in self.listing(folder):
            return os.path.join(folder, "__init__.py")
        return folder if self.listing(folder) else ""

    def imported_files(self, file: File) -> Iterator[File]:
        """The project's files that `file` imports, with the packages on the way to them."""
        modules: dict[str, None] = {}
        for each in file.outline.imports:
            parts = each.module.split(".")
            modules |= {".".join(parts[: n + 1]): None for n, part in enumerate(parts) if part}
            modules[each.module] = None
            modules |= {submodule(each.module, name): None for name in each.names}
        for module in modules:
            if (path := self.find(file.folder, module)).endswith(".py"):
                yield self.file(path)

    def matters(self, file: File) -> bool:
        return bool(file.outline.packages & JAX_PACKAGES) or self.is_near_models(file)

    def fingerprint(self, file: File) -> str:
        """Changes with anything that changes how the file is read."""
        return f"{file.digest}{self.is_near_models(file):d}"

    def is_near_models(self, file: File) -> bool:
        """Whether it imports a framework or a module class, or runs something from model code."""
        if file.path not in self._near:
            outline = file.outline
            self._near[file.path] = outline.framework or any(
                self._offer(file, each.module, name)
                > (_Offer.NOTHING if outline.runs else _Offer.OTHER)
                for each in outline.imports
                if self.find(file.folder, each.module)
                for name in each.names or ("*",)
            )
        return self._near[file.path]

    def offers(self, file: File, name: str) -> bool:
        """Whether the file passes `name` on from model code."""
        return bool(self._export(file, name))

    def _offer(self, importer: File, module: str, name: str) -> _Offer:
        path = self.find(importer.folder, module)
        if path and (not path.endswith(".py") or path.endswith("__init__.py")):
            inner = self.find(importer.folder, submodule(module, name))
            if inner.endswith(".py"):
                path, name = inner, "*"
        if not path.endswith(".py"):
            return _Offer.NOTHING
        if (path, name) not in self._offers:
            self._offers[path, name] = _Offer.NOTHING  # imports may form a cycle
            self._offers[path, name] = self._export(self.file(path), name)
        return self._offers[path, name]

    def _export(self, file: File, name: str) -> _Offer:
        outline = file.outline
        names = {name, *outline.bases} if name == "*" else {name}
        pending = list(names)
        while pending:
            bases = set(outline.bases.get(pending.pop(), ())) - names
            names |= bases
            pending += bases
        best = _Offer.NOTHING
        if outline.framework:
            layers = (each.names for each in outline.imports if each.module in _LAYER_MODULES)
            if names & _MODULE_WORDS.union(*layers):
                return _Offer.MODULE_CLASS
            best = _Offer.OTHER
        for each in outline.imports:
            if each.indented or not self.find(file.folder, each.module):
                continue
            whole = "*" in each.names or (name == "*" and file.path.endswith("__init__.py"))
            for wanted in names.union(each.names) if whole else names.intersection(each.names):
                best = max(best, self._offer(file, each.module, wanted))
                if best == _Offer.MODULE_CLASS:
                    return best
        return best


def submodule(module: str, name: str) -> str:
    return module + name if module.endswith(".") else f"{module}.{name}"
