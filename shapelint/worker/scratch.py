"""The folder that holds everything one run leaves behind."""

import contextlib
import json
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from shapelint.worker.job import Job, Tier

BOOT = Path(__file__).parent.parent / "tracer" / "boot.py"
_NAME_DIGITS = 12
_ABANDONED_AFTER = 3600  # seconds without `Scratch.touch`


@dataclass(frozen=True)
class Scratch:
    path: Path

    @classmethod
    def unused(cls, kind: Literal["dry", "run"] = "dry") -> Self:
        """A new name. Whoever will remove the folder creates it."""
        name = f"shapelint-{kind}-{os.urandom(_NAME_DIGITS // 2).hex()}"
        return cls(Path(tempfile.gettempdir()).resolve() / name)

    def folder(self, name: str) -> Path:
        folder = self.path / name
        folder.mkdir(exist_ok=True)
        return folder

    def orders(self, job: Job, root: Path, guard: dict[str, Any] | None = None) -> dict[str, Any]:
        """What `boot.py` needs to run `job` on the project at `root`."""
        request = {**job.request, "root": str(root), "real_root": str(job.root)}
        return {"request": request, "record": str(self.path / "record"), "guard": guard}

    def boot_command(self, job: Job, orders: dict[str, Any]) -> list[str]:
        """Write the orders where `boot.py` reads them, and return the command that starts it."""
        file = self.path / "orders.json"
        file.write_text(json.dumps(orders))
        # The audit tier lives in Python, so `boot.py` raises it first and then runs `site`.
        flags = ["-S"] if orders["guard"] and orders["guard"]["tier"] is Tier.AUDIT else []
        return [str(job.python), *flags, str(BOOT), str(file)]

    def record(self) -> bytes | None:
        try:
            return (self.path / "record").read_bytes()
        except FileNotFoundError:
            return None

    def size(self) -> int:
        """Bytes on disk, so the holes of a sparse file are free."""
        return sum(
            status.st_blocks * 512 if hasattr(status, "st_blocks") else status.st_size
            for _, status in _walk(self.path)
        )

    def touch(self) -> None:
        os.utime(self.path)

    def clear(self) -> None:
        """Empty the folder but keep it, since a guard in force knows it by its inode."""
        self.path.chmod(stat.S_IRWXU)
        for entry in self.path.iterdir():
            if entry.is_dir() and not entry.is_symlink():
                Scratch(entry).remove()
            else:
                entry.unlink()

    def remove(self) -> None:
        unlocked = set()

        # Overlays and programs both leave entries that even their owner may not delete as they are.
        def unlock_and_retry(_function: object, name: str, _error: object) -> None:
            path = Path(name)
            if path in unlocked:
                return
            unlocked.add(path)
            with contextlib.suppress(OSError):
                if path != self.path:
                    path.parent.chmod(stat.S_IRWXU)
                if path.is_dir() and not path.is_symlink():
                    path.chmod(stat.S_IRWXU)
                    shutil.rmtree(path, onerror=unlock_and_retry)
                    return
                if os.name == "nt" and not path.is_symlink():
                    path.chmod(stat.S_IRWXU)
                path.unlink()

        shutil.rmtree(self.path, onerror=unlock_and_retry)

    def remove_abandoned_neighbours(self) -> None:
        """Remove the folders of dry runs whose every process was killed at once."""
        for path in self.path.parent.glob("shapelint-dry-" + "[0-9a-f]" * _NAME_DIGITS):
            with contextlib.suppress(OSError):
                status = path.lstat()
                ours = stat.S_ISDIR(status.st_mode) and status.st_uid == self.path.stat().st_uid
                if ours and time.time() - status.st_mtime > _ABANDONED_AFTER:
                    Scratch(path).remove()


def _walk(top: Path) -> Iterator[tuple[str, os.stat_result]]:
    """Every entry, each before its contents, in a tree that may be changing. Follows no link."""
    folders = [str(top)]
    while folders:
        with contextlib.suppress(OSError), os.scandir(folders.pop()) as entries:
            for entry in entries:
                with contextlib.suppress(OSError):
                    yield entry.path, entry.stat(follow_symlinks=False)
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
