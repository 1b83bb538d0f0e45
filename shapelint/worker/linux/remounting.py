"""Gives each trace of a warm tracer new overlays, by asking process 1 of its namespaces.

An overlay holds what the last trace wrote, and need not show what the user has saved since.
"""

import json
import os
import socket
from pathlib import Path

from shapelint.worker.linux import mounts
from shapelint.worker.linux.namespaces import Errand

# What outlives its process, in the namespaces that all those traces share. Each has a heading.
_TABLES = ("sysvipc/shm", "sysvipc/sem", "sysvipc/msg", "net/tcp", "net/tcp6")
_MAX_MESSAGE = 1 << 18
_PATIENCE = 30.0  # seconds


class Remounter:
    """`cover` and `uncover` are the keeper's. After an OSError the namespaces are of no use."""

    def __init__(self) -> None:
        self._outside, self._inside = socket.socketpair(type=socket.SOCK_SEQPACKET)
        self._outside.settimeout(_PATIENCE)

    def cover(self, root: Path, cwd: Path) -> None:
        self._ask([str(root), str(cwd), *mounts.listening_sockets()])

    def uncover(self) -> None:
        self._ask([])

    def errand(self, overlays: mounts.Overlays) -> Errand:
        return Errand(lambda: self._serve(overlays), self._inside.fileno())

    def _ask(self, paths: list[str]) -> None:
        self._inside.close()  # so that the end of process 1 is noticed
        self._outside.send(json.dumps(paths).encode())
        if (answer := self._outside.recv(_MAX_MESSAGE)) != b"done":
            raise OSError(os.fsdecode(answer))

    def _serve(self, overlays: mounts.Overlays) -> None:
        os.chdir("/")
        while message := self._inside.recv(_MAX_MESSAGE):
            try:
                if paths := json.loads(message):
                    overlays.cover(Path(paths[0]), Path(paths[1]), set(paths[2:]))
                else:
                    overlays.uncover()
                    _require_nothing_left()
            except OSError as error:
                self._inside.send(os.fsencode(repr(error)))
            else:
                self._inside.send(b"done")


def _require_nothing_left() -> None:
    for table in (Path("/proc", name) for name in _TABLES):
        if table.exists() and len(table.read_bytes().splitlines()) > 1:
            raise OSError(f"the program left something in {table}")
