"""The file system of the namespace tier: read-only, with overlays where programs tend to write."""

import contextlib
import os
import re
import shutil
import struct
from pathlib import Path

from shapelint.worker.linux.system import call

_NOSUID_NODEV_NOEXEC = 0b1110
_BIND, _RECURSIVE, _PRIVATE = 0x1000, 0x4000, 0x40000
_DETACH = 2
_MOUNT_SETATTR, _AT_FDCWD, _AT_RECURSIVE, _READ_ONLY = 442, -100, 0x8000, 1
_TEMPORARY_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm")
_SMALL_FILE = 1 << 16


class Overlays:
    """Creating this leaves only `keep` writable. A warm tracer covers and uncovers many times."""

    def __init__(self, layers: Path, privileged: bool, keep: list[Path], limit: int) -> None:
        self._layers = layers
        self._privileged = privileged
        self._keep = keep
        self._limit = limit
        self._mount_points = _mount_points()
        self._count = 0
        self._mounted: list[str | Path] = []
        _mount(None, "/", flags=_RECURSIVE | _PRIVATE)
        _mount("proc", "/proc", "proc", _NOSUID_NODEV_NOEXEC)
        for folder in keep:
            _mount(folder, folder, flags=_BIND)
        _set_read_only("/", True, _AT_RECURSIVE)
        for folder in (*keep, Path("/proc")):
            _set_read_only(folder, False)

    def cover(self, root: Path, cwd: Path, sockets: set[str]) -> list[Path]:
        """Hide `sockets`, and return the folders that now seem writable."""
        self._require_copyable(root)
        self._layers.mkdir(exist_ok=True)
        if not self._layers_work():
            self._mount("tmpfs", self._layers, "tmpfs", options=f"size={self._limit}")

        # All are built aside before any is put in place, so that each is made of the real folder.
        stand_ins = {root: self._stand_in(root)}
        for folder in _customary_folders(cwd):
            if not folder.is_relative_to(root):
                with contextlib.suppress(OSError):  # then it stays read-only
                    stand_ins[folder] = self._stand_in(folder)
        with contextlib.ExitStack() as pins:
            moves = [(_pin(stand_ins[each], pins), each, _RECURSIVE) for each in sorted(stand_ins)]
            moves += [(_pin(folder, pins), folder, 0) for folder in self._keep]
            for source, target, recursive in moves:
                self._mount(source, target, flags=_BIND | recursive)
        for path in sockets:
            with contextlib.suppress(OSError):  # gone, or out of our reach as of the program's
                if Path(path).is_socket():
                    self._mount(os.devnull, path, flags=_BIND)
        return list(stand_ins)

    def uncover(self) -> None:
        while self._mounted:
            target = self._mounted.pop()
            call("umount2", os.fsencode(target), _DETACH, purpose=f"unmounting {target}")

    def _mount(
        self,
        source: str | Path,
        target: str | Path,
        kind: str = "",
        flags: int = 0,
        options: str = "",
    ) -> None:
        _mount(source, target, kind, flags, options)
        self._mounted.append(target)

    def _require_copyable(self, root: Path) -> None:
        if root == root.parent:
            raise OSError("the project is the whole file system")
        status = root.stat()
        if not self._privileged and (status.st_uid, status.st_gid) != (os.geteuid(), os.getegid()):
            raise OSError(f"an overlay cannot write in {root}, which has another owner or group")

    def _layers_work(self) -> bool:
        """Whether the scratch folder can hold an overlay's writes. NFS and overlays cannot."""
        try:
            os.setxattr(self._layers, "user.shapelint", b"")
            self._overlay(self._new_folder(), self._new_folder())
        except OSError:
            return False
        return True

    def _stand_in(self, real: Path) -> Path:
        stand_in = self._new_folder()
        self._imitate(real, stand_in)
        return stand_in

    def _imitate(self, real: Path, stand_in: Path) -> None:
        if not any(point.startswith(f"{real}/") for point in self._mount_points):
            self._overlay(real, stand_in)
            return
        # An overlay would hide the mounts beneath this folder, so its entries are done one by one.
        for entry in real.iterdir():
            with contextlib.suppress(OSError):  # unreadable, or gone since it was listed
                self._imitate_entry(entry, stand_in / entry.name)

    def _imitate_entry(self, real: Path, stand_in: Path) -> None:
        if real.is_symlink():
            stand_in.symlink_to(real.readlink())
        elif real.is_dir():
            stand_in.mkdir()
            try:
                self._imitate(real, stand_in)
            except OSError:
                self._mount(real, stand_in, flags=_BIND | _RECURSIVE)
                _set_read_only(stand_in, True, _AT_RECURSIVE)
        elif real.is_file() and real.stat().st_size <= _SMALL_FILE:
            shutil.copy2(real, stand_in)
        elif real.is_file():
            stand_in.touch()
            self._mount(real, stand_in, flags=_BIND)

    def _overlay(self, real: Path, target: Path) -> None:
        layers = {"lowerdir": real, "upperdir": self._new_folder(), "workdir": self._new_folder()}
        # Descriptors stand for the paths, whose commas and colons would be read as separators.
        with contextlib.ExitStack() as pins:
            options = ["volatile", "redirect_dir=on" if self._privileged else "userxattr"]
            options += [f"{role}={_pin(path, pins)}" for role, path in layers.items()]
            self._mount("overlay", target, "overlay", options=",".join(options))

    def _new_folder(self) -> Path:
        self._count += 1
        folder = self._layers / str(self._count)
        folder.mkdir()
        return folder


def listening_sockets() -> set[str]:
    """The paths of this network's Unix sockets, which a read-only mount leaves open."""
    rows = (line.split(None, 7) for line in Path("/proc/net/unix").read_bytes().splitlines())
    return {os.fsdecode(row[7]) for row in rows if len(row) == 8 and row[7].startswith(b"/")}


def _customary_folders(cwd: Path) -> set[Path]:
    names = (cwd, os.path.expanduser("~"), os.environ.get("TMPDIR", "/tmp"), *_TEMPORARY_FOLDERS)
    folders = {Path(name).resolve() for name in names if os.path.isdir(name)} - {Path("/")}
    return {folder for folder in folders if folders.isdisjoint(folder.parents)}


def _mount_points() -> list[str]:
    lines = Path("/proc/self/mountinfo").read_bytes().splitlines()
    escape = re.compile(rb"\\([0-7]{3})")
    points = (escape.sub(lambda code: bytes([int(code[1], 8)]), line.split()[4]) for line in lines)
    return [os.fsdecode(point) for point in points]


def _pin(folder: Path, pins: contextlib.ExitStack) -> str:
    """A name for `folder` that later mounts do not hide. It lasts as long as `pins`."""
    descriptor = os.open(folder, os.O_PATH)
    pins.callback(os.close, descriptor)
    return f"/proc/self/fd/{descriptor}"


def _mount(
    source: str | Path | None, target: str | Path, kind: str = "", flags: int = 0, options: str = ""
) -> None:
    arguments = (os.fsencode(source or "none"), os.fsencode(target), kind.encode(), flags)
    call("mount", *arguments, options.encode(), purpose=f"mounting {kind or source} on {target}")


def _set_read_only(path: str | Path, read_only: bool, flags: int = 0) -> None:
    to_set, to_clear = (_READ_ONLY, 0) if read_only else (0, _READ_ONLY)
    attributes = struct.pack("=QQQQ", to_set, to_clear, 0, 0)
    arguments = (_AT_FDCWD, os.fsencode(path), flags, attributes, len(attributes))
    call("syscall", _MOUNT_SETATTR, *arguments, purpose=f"mount_setattr on {path}")
