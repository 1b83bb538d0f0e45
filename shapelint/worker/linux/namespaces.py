"""Private mounts, network, IPC and process ids.

Three processes result. The first stays outside and stands for the program: it passes SIGTERM in,
and ends as the program did. The second is process 1 inside, whose exit kills all that is left.
The third becomes the program.
"""

import contextlib
import fcntl
import os
import resource
import signal
import socket
import struct
import threading
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, NoReturn

from shapelint.worker.linux.system import call, die_with_parent

_NEW_MOUNTS, _NEW_IPC, _NEW_USER = 0x20000, 0x8000000, 0x10000000
_NEW_PIDS, _NEW_NETWORK = 0x20000000, 0x40000000
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1
_EVERY_USER = [b"0", b"0", b"4294967295"]  # the uid_map outside all user namespaces
_CLOSE_RANGE, _LAST_DESCRIPTOR = 436, 0xFFFFFFFF


class Errand(NamedTuple):
    """Work for process 1 beside its waiting, and the one descriptor that it needs."""

    run: Callable[[], None]
    descriptor: int


class Namespaces:
    """Creating this forks. It returns in process 1 of the new namespaces."""

    def __init__(self) -> None:
        die_with_parent()
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        self.privileged = _unshare()
        status_reader, self._status_writer = os.pipe()
        if init := os.fork():
            _stand_for_program(init, status_reader)
        die_with_parent()
        # The program may talk to itself, as `jax.distributed` does. Nobody else is here.
        with socket.socket() as handle:
            fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))

    def fork_program(self, errand: Errand | None = None) -> None:
        """Return in a child: process 1 is deaf to signals that it has no handler for."""
        program = os.fork()
        if not program:
            os.setsid()  # so that signalling its own group does not reach the two relays
            return
        _become_relay(program, self._status_writer, *([errand.descriptor] if errand else []))
        if errand:
            threading.Thread(target=errand.run, daemon=True).start()
        while True:
            pid, status = os.wait()
            if pid == program:
                os.write(self._status_writer, b"%d" % os.waitstatus_to_exitcode(status))
                os._exit(0)


def _unshare() -> bool:
    """Return whether we are the real root. To anyone else, others' files are ownerless."""
    flags = _NEW_MOUNTS | _NEW_IPC | _NEW_PIDS | _NEW_NETWORK
    with contextlib.suppress(PermissionError):
        call("unshare", flags)
        return Path("/proc/self/uid_map").read_bytes().split() == _EVERY_USER
    user, group = os.geteuid(), os.getegid()
    call("unshare", flags | _NEW_USER, purpose="user namespaces")
    Path("/proc/self/setgroups").write_bytes(b"deny")
    Path("/proc/self/uid_map").write_bytes(b"%d %d 1" % (user, user))
    Path("/proc/self/gid_map").write_bytes(b"%d %d 1" % (group, group))
    return False


def _stand_for_program(init: int, status_reader: int) -> NoReturn:
    _become_relay(init, status_reader)
    os.waitpid(init, 0)
    status = int(os.read(status_reader, 16) or -signal.SIGKILL)
    if status < 0:
        with contextlib.suppress(OSError):  # SIGKILL has no handler to reset
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    os._exit(status)


def _become_relay(child: int, *keep: int) -> None:
    def pass_on(number: int, _frame: object) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.kill(child, number)

    signal.signal(signal.SIGTERM, pass_on)
    # `subprocess` waits for every copy of one of these descriptors to close.
    first = 3
    for kept in sorted(keep):
        os.closerange(first, kept)
        first = kept + 1
    call("syscall", _CLOSE_RANGE, first, _LAST_DESCRIPTOR, 0, purpose="close_range")
