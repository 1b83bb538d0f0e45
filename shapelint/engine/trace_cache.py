"""Keeps an entry's result until anything that it depended on changes.

A stale result is worse than a slow check, so whatever is in doubt is not kept.
"""

import hashlib
import os
import platform
import stat
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from shapelint.atomic_write import write_atomically
from shapelint.checkpoint import snapshot
from shapelint.engine.secrets import Secrets, without_secrets
from shapelint.graph.core.graph import Graph
from shapelint.graph.loads.index import loads_of
from shapelint.plugin import Rule
from shapelint.results import Entry, EntryResult, TraceSettings
from shapelint.worker.interpreter import find_interpreter, site_packages

_ABSENT, _FOLDER, _STREAM = "absent", "folder", "stream"
_NOISE = ("__pycache__", ".shapelint_cache")
_IMPORTABLE = (".py", ".pyc", ".so", ".pyd", "-info", ".egg")
_SHELL_VARIABLES = {"_", "OLDPWD", "PWD", "SHLVL"}
_CLOCK_TICK = 20_000_000  # nanoseconds by which a file's times may lag
_COARSE_TICK = 2_000_000_000  # on a file system that keeps whole seconds


class _Reads(Struct):
    """What `shapelint.tracer.dry_run.reads` saw."""

    unseen: list[str] = []
    existed: dict[str, bool] = {}
    listed: list[str] = []
    searched: list[str] = []


class _Stored(Struct):
    key: str
    paths: dict[str, str]  # each with its state
    listed: dict[str, str]
    searched: dict[str, str]
    result: msgspec.Raw


class TraceMemory:
    """Takes the place of the cache's folder for a process that checks again and again.

    Its results were all traced by that process, whose tracers are therefore warm. It keeps stops
    too, since what an earlier check lacked is unlikely to have come without any file changing.
    """

    def __init__(self) -> None:
        self.stored: dict[str, bytes] = {}
        self.paths: dict[str, set[str]] = {}  # what each entry read or looked for


class TraceCache:
    """One entry's place in the cache. Make it before the trace starts."""

    def __init__(
        self,
        entry: Entry,
        settings: TraceSettings,
        rules: Sequence[Rule],
        hints: bool,
        memory: TraceMemory | None = None,
    ) -> None:
        self._entry = entry
        self._start = time.time_ns()
        self._file = Path(settings.cache_dir, "traces", _digest([entry, hints]))
        self._key = _key(entry, settings, rules) if settings.cache_dir or memory else ""
        self._memory = memory

    def load(self) -> EntryResult | None:
        if not self._key:
            return None
        try:
            stored = msgspec.json.decode(self._read(), type=_Stored)
            checks = (stored.paths, _state), (stored.listed, _listing), (stored.searched, _modules)
            if stored.key != self._key or any(
                look(path) != state for states, look in checks for path, state in states.items()
            ):
                return None
            result = msgspec.json.decode(stored.result, type=EntryResult)
        except (OSError, ValueError, msgspec.DecodeError):
            return None
        crash = next((finding for finding in result.findings if finding == result.crash), None)
        return replace(result, entry=self._entry, crash=crash, cached=True)

    def store(self, result: EntryResult, graphs: Sequence[Graph]) -> None:
        """`graphs` are those of every trace that `result` rests on."""
        reads = [each for graph in graphs for each in graph.section("reads", _Reads)]
        if self._memory and reads:
            self._memory.paths[self._file.name] = {path for r in reads for path in r.existed}
        if not self._key or (result.stop and not (self._memory and _ended_alone(graphs))):
            return
        if len(reads) < len(graphs) or any(each.unseen for each in reads):
            return
        with suppress(OSError, UnicodeError):
            stored = self._describe(result, reads, self._checkpoints(graphs[0]))
            if stored is not None:
                self._write(msgspec.json.encode(stored))

    def _read(self) -> bytes:
        if self._memory:
            return self._memory.stored.get(self._file.name, b"")
        return self._file.read_bytes()

    def _write(self, content: bytes) -> None:
        if self._memory:
            self._memory.stored[self._file.name] = content
        else:
            self._file.parent.mkdir(exist_ok=True)
            write_atomically(self._file, content)

    def _describe(
        self, result: EntryResult, reads: Sequence[_Reads], checkpoint: Sequence[str]
    ) -> _Stored | None:
        """None if something changed while the program ran, or cannot or may not be kept."""
        listed = {*(path for each in reads for path in each.listed), *checkpoint}
        searched = {path for each in reads for path in each.searched}
        paths = {*(path for each in reads for path in each.existed), *checkpoint}
        stored = _Stored(
            self._key,
            _look_at(paths, _state),
            _look_at(listed, _listing),
            _look_at(searched, _modules),
            msgspec.Raw(msgspec.json.encode(without_secrets(result))),
        )
        if _STREAM in stored.paths.values() or Secrets(self._entry).occur_in("\n".join(paths)):
            return None
        for each in reads:
            if any((stored.paths[path] != _ABSENT) != was for path, was in each.existed.items()):
                return None
        files = (path for path, state in stored.paths.items() if not state.startswith(_FOLDER))
        changed = filter(self._is_recent, searched)  # as the root is, when the cache is new
        modules = (each.path for folder in changed for each in _importable(folder))
        return None if any(map(self._is_recent, (*files, *listed, *modules))) else stored

    def _checkpoints(self, graph: Graph) -> list[str]:
        """What the rules may have read for themselves."""
        loads = loads_of(graph)
        tops = [Path(search.folder) for search in loads.searches]
        tops += [Path(load.file) for load in loads.all if not load.whole]
        tops.append(Path(self._entry.root, snapshot.FILE_NAME))
        beside = []
        if self._entry.checkpoint:
            tops.append(Path(self._entry.cwd, Path(self._entry.checkpoint).expanduser()))
            beside.append(tops[-1].parent)  # an index names the shards beside it
        return [str(path) for top in tops for path in (top, *top.rglob("*"), *beside)]

    def _is_recent(self, path: str) -> bool:
        try:
            both = os.stat(path), os.lstat(path)  # a link may have been turned to an old file
        except OSError:
            return False
        changed = max(each.st_mtime_ns if os.name == "nt" else each.st_ctime_ns for each in both)
        return changed + (_CLOCK_TICK if changed % 10**9 else _COARSE_TICK) >= self._start


def _ended_alone(graphs: Sequence[Graph]) -> bool:
    """Not at a limit, which a less busy machine might keep."""
    endings = [graph.record.ending for graph in graphs]
    return bool(endings) and all(each and each.how in ("finished", "exited") for each in endings)


def _key(entry: Entry, settings: TraceSettings, rules: Sequence[Rule]) -> str:
    python = find_interpreter(settings.python, Path(entry.root))
    environment = sorted(item for item in os.environ.items() if item[0] not in _SHELL_VARIABLES)
    installed = [
        (_modules(str(folder)), [_state(str(file)) for file in sorted(folder.glob("*.pth"))])
        for folder in site_packages(python)
    ]
    code = [(path, _state(path)) for path in _own_files(rules)]
    interpreter = python, _state(str(python)), environment, installed
    machine = platform.node(), os.cpu_count()  # a cluster's nodes share files, but not devices
    # Messages give paths from the working folder.
    return _digest([settings, interpreter, machine, code, [r.name for r in rules], Path.cwd()])


def _own_files(rules: Sequence[Rule]) -> Iterator[str]:
    checks: list[object] = [check for rule in rules for check in rule.trace_checks]
    checks += [check for rule in rules for _, check in rule.crash_checks]
    modules = {__name__, *(getattr(check, "__module__", __name__) for check in checks)}
    for name in sorted({module.partition(".")[0] for module in modules}):
        package = sys.modules.get(name)
        yield getattr(package, "__file__", None) or ""
        for folder in getattr(package, "__path__", ()):
            yield from sorted(map(str, Path(folder).rglob("*.py")))


def _look_at(paths: Iterable[str], look: Callable[[str], str]) -> dict[str, str]:
    return {path: look(path) for path in paths}


def _state(path: str) -> str:
    try:
        status = os.stat(path)
    except OSError:
        return _ABSENT
    if stat.S_ISDIR(status.st_mode):
        return f"{_FOLDER} {status.st_ino} {status.st_mode}"
    return _STREAM if stat.S_ISFIFO(status.st_mode) else _version(status)


def _version(status: os.stat_result) -> str:
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _listing(folder: str) -> str:
    """With sizes and times, by which a program may pick the latest file."""
    versions = {}
    for each in _entries(folder):
        versions[each.name] = _ABSENT
        with suppress(OSError):  # gone since it was listed, or a broken link
            versions[each.name] = _version(each.stat())
    return _digest(versions)


def _modules(folder: str) -> str:
    return _digest([each.name for each in _importable(folder)])


def _importable(folder: str) -> list[os.DirEntry[str]]:
    return [
        each
        for each in _entries(folder)
        if each.name.endswith(_IMPORTABLE) or (each.name.isidentifier() and each.is_dir())
    ]


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return sorted((e for e in entries if e.name not in _NOISE), key=lambda e: e.name)
    except OSError:
        return []


def _digest(things: object) -> str:
    return hashlib.sha256(ascii(things).encode()).hexdigest()[:32]
