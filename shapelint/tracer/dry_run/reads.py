"""Notes every path that a dry program reads, lists or looks for, so that its trace can be cached.

Whatever may have read a file out of our sight is noted too, and rules the cache out.
"""

from __future__ import annotations

import os
import re
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from typing import Any, NamedTuple

from ..patching import around

_PATH_EVENTS = {"open", "os.chdir", "os.mkdir", "os.remove", "os.rmdir"}
_RENAMING_EVENTS = {"os.link", "os.rename", "os.symlink"}
_UNSEEN_EVENTS = {
    *("os.exec", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn", "os.system"),
    *("subprocess.Popen", "_winapi.CreateProcess", "sqlite3.connect"),
}
_EVENTS = {
    *(*_PATH_EVENTS, *_RENAMING_EVENTS, *_UNSEEN_EVENTS),
    *("os.listdir", "os.scandir", "ctypes.dlopen", "ctypes.dlsym"),
}
_QUESTIONS = (
    "stat",
    "lstat",
    "access",
    "readlink",
    "exists",
    "lexists",
    "isdir",
    "isfile",
    "islink",
)
_ALWAYS_LOADED = (None, "kernel32")  # by `import ctypes`; what is taken from them counts instead
_C_READER = re.compile(r"^(f|sh?m_)?open|^CreateFile|^(popen|system|fork|[fl]?stat)$")
_ASK_ABOUT_THE_MACHINE = ("uname", "lscpu")  # `platform` and NumPy run these
_UNSEEN_MODULES = (
    *("multiprocessing.popen_spawn_posix", "multiprocessing.popen_forkserver"),
    *("joblib.externals.loky.backend.popen_loky_posix", "_dbm", "_gdbm"),
)
_NATIVE_READERS = {
    "_posixshmem": ("shm_open",),
    "scipy.io._fast_matrix_market": ("_get_read_cursor",),
    "h5py": ("File.__init__",),
    "safetensors": ("safe_open",),
    "tensorstore": ("open", "KvStore.open"),
}
# Compiled packages that leave the opening of files to Python.
_TRANSPARENT = {
    *("jaxlib", "ml_dtypes", "numpy", "scipy", "sklearn", "pandas", "optree", "tree"),
    *("PIL", "contourpy", "kiwisolver", "matplotlib"),
    *("google", "msgpack", "msgspec", "orjson", "pydantic_core", "simplejson", "yaml"),
    *("charset_normalizer", "markupsafe", "psutil", "regex", "uvloop", "wrapt", "zstandard"),
}
_NOT_FILES = re.compile(r"/(dev/(?!shm(/|$))|proc/|sys/)")
_THROUGH_PROC = re.compile(r"/proc/[^/]+/(cwd|root|fd/\d+)/")
_IMPORTERS = re.compile(r"importlib|\.warm\.")
_MAX_PATHS = 50_000


class _Watched:
    """Stands in for a builtin such as `os.stat`: it does not bind, and `os.supports_*` hold it."""

    def __init__(self, function: Any, note: Any) -> None:
        self.__name__ = function.__name__
        self.__wrapped__ = function
        self._note = note

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        self._note(args[0] if args else kwargs.get("path"), kwargs.get("dir_fd"))
        return self.__wrapped__(*args, **kwargs)

    def __eq__(self, other: object) -> bool:
        return other is self or other is self.__wrapped__

    def __hash__(self) -> int:
        return hash(self.__wrapped__)


class Seen(NamedTuple):
    existed: dict[str, bool]
    listed: set[str]
    searched: set[str]
    unseen: set[str]


class Reads:
    def __init__(self, root: str, real_root: str) -> None:
        self.set_project(root, real_root)
        self._access = os.access
        self._existed: dict[str, bool] = {}  # when the program first asked
        self._listed: set[str] = set()
        self._searched: set[str] = set()  # listed by `import` alone
        self._unseen: set[str] = set()
        self._ours = os.path.join(sys.pycache_prefix or os.devnull, "")
        self._scratch = os.path.dirname(os.environ.get("TMPDIR", "")) + os.sep

    def set_project(self, root: str, real_root: str) -> None:
        # The copy is at its real path, less any drive, beneath a folder in scratch space.
        self._drive, rest = os.path.splitdrive(real_root)
        self._copy = root[: -len(rest)] if root != real_root else ""

    def install(self) -> None:
        def audit(event: str, arguments: tuple[Any, ...]) -> None:
            if event in _EVENTS:  # every `id()` comes through here
                self._audit(event, arguments)

        sys.addaudithook(audit)
        accessor = getattr(sys.modules.get("pathlib"), "_NormalAccessor", None)  # before 3.11
        for owner in (os, sys.modules[os.name], os.path, accessor):
            for name in _QUESTIONS:
                function = getattr(owner, name, None)
                if type(function) is type(len):
                    setattr(owner, name, _Watched(function, self._ask))
        os.open = _Watched(os.open, self._ask)  # its event does not tell of `dir_fd`
        for module, names in _NATIVE_READERS.items():
            for name in names:
                around(module, name)(self._read_natively)

    def take(self) -> Seen:
        """Forget what has been noted so far, and return it."""
        seen = Seen(self._existed, self._listed, self._searched, self._unseen)
        self._existed, self._listed, self._searched, self._unseen = {}, set(), set(), set()
        return seen

    def add(self, seen: Seen) -> None:
        self._existed = {**seen.existed, **self._existed}
        self._listed |= seen.listed
        self._searched |= seen.searched
        self._unseen |= seen.unseen

    def to_record(self) -> list[Any]:
        unseen = {*self._unseen, *(name for name in _UNSEEN_MODULES if name in sys.modules)}
        standard, extensions = os.path.dirname(os.__file__), tuple(EXTENSION_SUFFIXES)
        for name, module in list(sys.modules.items()):
            path = vars(module).get("__file__") if type(module) is type(sys) else None
            if isinstance(path, str):
                if path not in self._existed:
                    self._note(path)
                installed = "-packages" in path or not path.startswith(standard)
                if installed and path.endswith(extensions):
                    unseen.update([name] * (not _is_transparent(name, path)))
        # What `import` listed before we were here, it does not list again.
        for folder in list(sys.path_importer_cache):
            self._searched.add(self._note(folder))
        existed = {self._real(path): was for path, was in list(self._existed.items())}
        existed.pop("", None)
        printable = {path: was for path, was in existed.items() if path.isprintable()}
        if len(printable) < len(existed):
            unseen.add("a path that is not text")
        if unseen:
            return [{"unseen": sorted(unseen), "existed": printable}]
        listed, searched = (
            sorted(set(map(self._real, list(folders))) - {""})
            for folders in (self._listed, self._searched)
        )
        return [{"existed": existed, "listed": listed, "searched": searched}]

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in _PATH_EVENTS:
            self._note(arguments[0])
        elif event in _RENAMING_EVENTS:
            self._note_new_name(event, *arguments[:2])
        elif event in ("os.listdir", "os.scandir"):
            folder = self._note(os.curdir if arguments[0] is None else arguments[0])
            caller = sys._getframe(2).f_globals.get("__name__", "")
            if folder:
                by_import = bool(_IMPORTERS.search(caller)) and "resources" not in caller
                (self._searched if by_import else self._listed).add(folder)
            elif isinstance(arguments[0], int) and caller != "shutil":
                self._unseen.add("a folder listed by its descriptor")
        elif event == "subprocess.Popen" and arguments[0] in _ASK_ABOUT_THE_MACHINE:
            pass
        elif event == "ctypes.dlopen":
            self._unseen.update([event] * (arguments[0] not in _ALWAYS_LOADED))
        elif event == "ctypes.dlsym":
            self._unseen.update([event] * bool(_C_READER.search(str(arguments[1]))))
        else:
            self._unseen.add(event)

    def _ask(self, path: Any, dir_fd: int | None) -> None:
        if dir_fd is None:
            self._note(path)
        elif sys._getframe(2).f_globals.get("__name__") != "shutil":  # which only removes
            self._unseen.add("a path from a folder's descriptor")

    def _note_new_name(self, event: str, source: Any, target: Any) -> None:
        """What is read under the new name depends on the old."""
        target = self._note(target)
        if event == "os.symlink":
            source = os.path.join(os.path.dirname(target), os.fsdecode(source))
        source = self._note(source)
        if self._existed.get(source) and os.path.isdir(source):
            self._unseen.add("a folder under another name")

    def _note(self, path: Any) -> str:
        try:
            path = os.fsdecode(path)
            # Not normalised: `link/..` is not where it seems.
            path = path if os.path.isabs(path) else os.path.join(os.getcwd(), path)
            if _NOT_FILES.match(path):
                self._unseen.update(["a path through /proc"] * bool(_THROUGH_PROC.match(path)))
                return ""
            if path.startswith(self._ours) or "__pycache__" in path.split(os.sep)[-2:]:
                return ""
            if len(self._existed) > _MAX_PATHS:
                self._unseen.add("too many paths")
            elif path not in self._existed:
                self._existed[path] = self._access(path, os.F_OK)
        except (TypeError, ValueError, OSError):  # a descriptor, or about to fail anyway
            return ""
        return str(path)

    def _real(self, path: str) -> str:
        """The path outside the guard. Empty for one that exists only inside it."""
        if self._copy and path.startswith(self._copy + os.sep):
            return self._drive + path[len(self._copy) :]
        if (path + os.sep).startswith(self._scratch):
            path = os.path.realpath(path)  # the user's caches are linked into scratch space
        return "" if (path + os.sep).startswith(self._scratch) else path

    def _read_natively(self, original: Any, /, *args: Any, **kwargs: Any) -> Any:
        self._unseen.add("a native reader")
        return original(*args, **kwargs)


def _is_transparent(module: str, path: str) -> bool:
    """Some extensions also register under a bare name, so the folder counts as well."""
    names = {module.partition(".")[0], *path.rpartition("-packages")[2].split(os.sep)[1:2]}
    return "__mypyc" in module or bool(names & {*_TRANSPARENT, *_NATIVE_READERS})
