"""Reads from a program's source which libraries it will import, before it has ever run.

A wrong answer costs time and nothing else, so this knows only the plainest imports.
"""

from __future__ import annotations

import ast
import os
from typing import Any, Iterator

from .packages import is_neutral

_MAX_FILES = 60
_SETTERS = ("environ", "putenv", "'update'", "'modules'", "filterwarnings", "simplefilter")


class _SetsSomething(Exception):
    pass


def first_imports(request: dict[str, Any]) -> list[str]:
    """The neutral ones that come before the program may have set a variable or an option."""
    command = request.get("command") or [request.get("model", "").rpartition(":")[0]]
    name = command[1] if command[0] == "-m" else command[0]
    is_file = name.endswith(".py")
    folders = [os.path.dirname(name) if is_file else "", *request.get("import_path", ())]
    folders += [request["root"], os.path.join(request["root"], "src")]
    found: list[str] = []
    seen: set[str] = set()
    try:
        for file in [name] if is_file else _own_files(name, folders):
            found += _imports(file, folders, seen)  # keeps what came before an exception
    except (_SetsSomething, OSError, SyntaxError, ValueError, RecursionError):
        pass
    return list(dict.fromkeys(found))


def _imports(file: str, folders: list[str], seen: set[str]) -> Iterator[str]:
    if file in seen or len(seen) >= _MAX_FILES:
        return
    seen.add(file)
    with open(file, "rb") as stream:
        tree = ast.parse(stream.read())
    for node in tree.body:
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            level = getattr(node, "level", 0)
            where = (
                [os.path.normpath(os.path.join(file, *[os.pardir] * level))] if level else folders
            )
            for name in _modules(node):
                own = _own_files(name, where)
                for each in own:
                    yield from _imports(each, folders, seen)
                if not own and not level and is_neutral(name):
                    yield name
        elif not isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            text = ast.dump(node)
            if any(word in text for word in _SETTERS):
                raise _SetsSomething


def _modules(node: ast.Import | ast.ImportFrom) -> list[str]:
    """Parents first. What is imported from a module may be one too."""
    start = f"{node.module}." if isinstance(node, ast.ImportFrom) and node.module else ""
    paths = [f"{start}{alias.name}".split(".") for alias in node.names]
    return [".".join(path[:end]) for path in paths for end in range(1, len(path) + 1)]


def _own_files(module: str, folders: list[str]) -> list[str]:
    stems = (os.path.join(folder, *module.split(".")) for folder in folders)
    files = (each for stem in stems for each in (f"{stem}.py", os.path.join(stem, "__init__.py")))
    return [*filter(os.path.isfile, files)][:1]
