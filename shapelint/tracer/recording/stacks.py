"""Call stacks as numbers: each frame points at its caller, so common prefixes are stored once."""

from __future__ import annotations

import inspect
import os
import re
import sys
from types import CodeType, FrameType
from typing import Any, Iterable, Iterator

from .. import FOLDER
from ..identity import identity

# PLUMBING is what JAX and the program both call: the standard library and the like.
USER, LIBRARY, JAX, PLUMBING, HIDDEN = "user", "library", "jax", "plumbing", "hidden"
NO_STACK = -1

_SHAPELINT = os.path.dirname(FOLDER) + os.sep
_NOTEBOOK_CELL = re.compile(r"^<ipython-input-|ipykernel_\d+.\d+\.py$")
_INSTALLED = {"site-packages", "dist-packages"}
_STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_MARKS_FRAMES = sys.version_info >= (3, 10)  # earlier, setting `f_trace` freezes `f_lineno`
_BENEATH_JAX = {"numpy", "opt_einsum", "jaxlib", "ml_dtypes"}


class Files:
    """Says whose code a file is."""

    def __init__(self, root: str, real_root: str) -> None:
        self.set_project(root, real_root)

    def set_project(self, root: str, real_root: str) -> None:
        self._roots = [os.path.join(os.path.realpath(folder), "") for folder in (root, real_root)]
        prefixes = {os.path.join(os.path.realpath(p), "") for p in (sys.prefix, sys.base_prefix)}
        self._environments = tuple(p for p in prefixes if not self._roots[1].startswith(p))
        self._start = os.getcwd()
        self._owners: dict[str, str] = {}

    def owner(self, filename: str) -> str:
        owner = self._owners.get(filename)
        if owner is None:
            owner = self._owners[filename] = self._classify(filename)
        return owner

    def real_path(self, path: str) -> str:
        """The path as the user knows it, although the program may run in a copy."""
        if path.startswith("<"):
            return path
        copy, real = self._roots
        path = os.path.normpath(os.path.join(self._start, path))
        return real + path[len(copy) :] if path.startswith(copy) else path

    def _classify(self, filename: str) -> str:
        if filename.startswith((_SHAPELINT, "<frozen")) or filename.endswith(os.sep + "runpy.py"):
            return HIDDEN
        if _NOTEBOOK_CELL.search(filename):
            return USER
        jax = getattr(sys.modules.get("jax"), "__path__", ())
        if any(filename.startswith(folder + os.sep) for folder in jax):
            return JAX
        path = self.real_path(filename)
        parts = path.split(os.sep)
        if is_standard(path) or filename.startswith("<") or _beneath_jax(parts):
            return PLUMBING
        if (
            not path.startswith(self._roots[1])
            or path.startswith(self._environments)
            or is_installed(path)
            or path.endswith((".pyx", ".pxd", ".pxi"))  # Cython names its files without a folder
            or parts[-1] == "ninjax.py"  # projects carry their own copy
        ):
            return LIBRARY
        return USER


def is_installed(path: str) -> bool:
    return not _INSTALLED.isdisjoint(path.split(os.sep))


def is_standard(path: str) -> bool:
    return f"{path}{os.sep}".startswith(_STANDARD_LIBRARY) and not is_installed(path)


def _beneath_jax(parts: list[str]) -> bool:
    return any(a in _INSTALLED and b in _BENEATH_JAX for a, b in zip(parts, parts[1:]))


def outward(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


class _Callers:
    """The stack above a running frame, kept in its `f_trace`: frames take no weak references."""

    __slots__ = ("owner", "stack")

    def __init__(self, owner: object, stack: int) -> None:
        self.owner = owner
        self.stack = stack

    def __call__(self, *event: Any) -> None:
        """Python calls this if a debugger or a coverage tool starts while the frame runs."""


class Stacks:
    def __init__(self, files: Files) -> None:
        self.files = files
        self._frames: list[tuple[int, CodeType, int, int]] = []
        self._children: dict[tuple[int, int, int], int] = {}
        self._codes: dict[int, CodeType] = {}  # kept alive, so that their ids stay theirs
        self._token = object()
        self._marks: dict[int, _Callers] = {}

    def here(self, innermost: FrameType | None = None) -> int:
        """Walks only the frames that began since an earlier call, as stacks are hundreds deep."""
        frames, stack, token = [], NO_STACK, self._token
        frame: Any = innermost or sys._getframe(1)
        while frame is not None:
            frames.append(frame)
            callers = frame.f_trace
            if type(callers) is _Callers and callers.owner is token:
                stack = callers.stack
                break
            frame = frame.f_back
        children, marks = self._children, self._marks
        for frame in reversed(frames):
            code = frame.f_code
            if _MARKS_FRAMES and frame.f_trace is None and not code.co_flags & _RESUMABLE:
                frame.f_trace = marks.get(stack) or marks.setdefault(stack, _Callers(token, stack))
            child = children.get((stack, identity(code), frame.f_lasti))
            stack = (
                self._add(stack, code, frame.f_lasti, frame.f_lineno) if child is None else child
            )
        return stack

    def extend(self, stack: int, frames: Iterable[tuple[CodeType, int, int]]) -> int:
        """Add (code, instruction, line) frames to `stack`, outermost first."""
        for code, instruction, line in frames:
            child = self._children.get((stack, identity(code), instruction))
            stack = self._add(stack, code, instruction, line) if child is None else child
        return stack

    def _add(self, stack: int, code: CodeType, instruction: int, line: int) -> int:
        key = identity(code)
        self._codes[key] = code
        child = stack
        if self.files.owner(code.co_filename) != HIDDEN:
            child = len(self._frames)
            self._frames.append((stack, code, instruction, line))
        self._children[stack, key, instruction] = child
        return child

    def to_record(self) -> dict[str, Any]:
        names: dict[str, int] = {}
        positions: dict[int, list[Any]] = {}
        frames = []
        for caller, code, instruction, line in list(self._frames):
            position = (line or 0, line or 0, -1, -1)
            if hasattr(code, "co_positions") and self.files.owner(code.co_filename) == USER:
                if identity(code) not in positions:
                    positions[identity(code)] = list(code.co_positions())
                exact = positions[identity(code)][instruction // 2]
                position = position if None in exact else exact
            file = names.setdefault(code.co_filename, len(names))
            frames.append((caller, file, code.co_name, *position))
        files = [(self.files.real_path(name), self.files.owner(name)) for name in names]
        return {"files": files, "frames": frames}
