"""Decides, in the keeper, the system calls that this kernel's Landlock and mounts cannot.

A seccomp filter makes those calls wait for an answer. Where it cannot, they are refused.
"""

import contextlib
import errno
import os
import select
import socket
import stat
import struct
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from shapelint.worker.linux import landlock, seccomp, system
from shapelint.worker.linux.call_numbers import ARCHITECTURE, NUMBERS
from shapelint.worker.linux.seccomp import ABSENT, ALLOW, ASK, REFUSE, Argument, Rule
from shapelint.worker.linux.shared_memory import SharedMemory
from shapelint.worker.linux.waiting_call import FileArguments, WaitingCall

_PATH, _LINK = FileArguments(path=0), FileArguments(path=0, follows=False)
_DESCRIPTOR, _PATH_AT = FileArguments(folder=0), FileArguments(0, 1)
_LINK_AT = FileArguments(0, 1, follows=False)
_CHANGE_ATTRIBUTES = {
    **dict.fromkeys(("chmod", "chown", "utime", "utimes", "setxattr", "removexattr"), _PATH),
    **dict.fromkeys(("lchown", "lsetxattr", "lremovexattr"), _LINK),
    **dict.fromkeys(("fchmod", "fchown", "fsetxattr", "fremovexattr"), _DESCRIPTOR),
    **dict.fromkeys(("fchmodat", "futimesat"), _PATH_AT),
    **dict.fromkeys(("setxattrat", "removexattrat"), FileArguments(0, 1, flags=2)),
    **dict.fromkeys(("fchmodat2", "utimensat"), FileArguments(0, 1, flags=3)),
    **dict.fromkeys(("fchownat", "file_setattr"), FileArguments(0, 1, flags=4)),
}
_CHATTR_REQUESTS = (0x6602, 0x5820, 0x7602)  # FS_IOC_SETFLAGS, _FSSETXATTR and _SETVERSION
_OPEN = {"open": (_PATH, 1), "openat": (_PATH_AT, 2)}  # with the place of their flags
_TWO_PATHS = _LINK, FileArguments(path=1, follows=False)
_TWO_PATHS_AT = _LINK_AT, FileArguments(2, 3, follows=False)
_OTHERS_IPC = (
    *("ipc", "shmget", "shmat", "shmctl", "semget", "semop", "semtimedop", "semctl"),
    *("msgget", "msgsnd", "msgrcv", "msgctl", "mq_open", "mq_unlink"),
)
_WRITING = os.O_WRONLY | os.O_RDWR
_UNIX = Argument(0, socket.AF_UNIX)
_REFUSED = -errno.EACCES


class _Question(NamedTuple):
    call: str
    decide: Callable[[WaitingCall], int | None]  # as `WaitingCall.answer` takes it
    when: tuple[Argument, ...] = ()
    unanswered: int = REFUSE  # ALLOW where Landlock has the last word


class Supervisor:
    """`shared_memory` is the folder that stands for `/dev/shm`. None means private namespaces."""

    def __init__(
        self, writable: Sequence[Path], abi: int, devices: bool, shared_memory: Path | None
    ) -> None:
        self._writable = writable
        self._abi = abi
        self._devices = devices
        self._shared = shared_memory and SharedMemory(shared_memory)
        self._bound: set[str | bytes] = set()
        self._questions = list(self._all_questions())
        self._keeper_end, self._program_end = socket.socketpair()
        self._can_read = bool(self._questions) and system.can_read_memory_of_children()

    def confine(self, *, must_answer: bool = False) -> None:
        """Call in the program, last before exec: nobody answers until then."""
        if not must_answer and not (self._questions and (self._shared or ARCHITECTURE)):
            return
        listener = seccomp.install_asking(self._rules(answered=True)) if self._can_read else None
        if listener is None and must_answer:
            raise OSError("seccomp's listener is not to be had")
        if listener is None:
            seccomp.install(self._rules(answered=False))
        else:
            socket.send_fds(self._program_end, [b"."], [listener])

    def start(self) -> None:
        """Call in the keeper, once the program has started."""
        with self._keeper_end, self._program_end, contextlib.suppress(BlockingIOError):
            self._keeper_end.setblocking(False)
            _, [listener], _, _ = socket.recv_fds(self._keeper_end, 1, 1)
            threading.Thread(target=self._serve, args=[listener], daemon=True).start()

    def forget_program(self) -> None:
        self._bound.clear()

    def _rules(self, answered: bool) -> list[Rule]:
        rules = [Rule(q.call, ASK if answered else q.unanswered, q.when) for q in self._questions]
        # Both hide their arguments from a filter, and their callers have older calls to use.
        rules += [Rule("io_uring_setup", ABSENT), Rule("openat2", ABSENT)]
        if self._abi < landlock.UNIX_SOCKETS_SINCE:
            # A datagram names its receiver without `connect`.
            kinds = (Argument(1, bits=socket.SOCK_DGRAM),) if answered else ()
            rules.append(Rule("socket", REFUSE, (_UNIX, *kinds)))
        if self._shared:
            # The C library lists network interfaces this way. Changing one takes a capability.
            routing = Argument(0, socket.AF_NETLINK), Argument(2, socket.NETLINK_ROUTE)
            rules += [Rule("socket", ALLOW, (_UNIX,)), Rule("socket", ALLOW, routing)]
            rules += [Rule(name, REFUSE) for name in ("socket", *_OTHERS_IPC)]
        return rules

    def _all_questions(self) -> Iterator[_Question]:
        if self._shared:
            yield from self._questions_without_namespaces(self._shared)
        elif not self._abi:
            for name, (file, flags) in _OPEN.items():
                writing = (Argument(flags, bits=_WRITING),)
                yield _Question(name, partial(self._write_special, file), writing, ALLOW)
            yield _Question("creat", partial(self._write_special, _PATH), (), ALLOW)
        if self._abi < landlock.UNIX_SOCKETS_SINCE:
            yield _Question("bind", self._bind, (), ALLOW)
            yield _Question("connect", self._connect, (), ALLOW)  # unanswered, `socket` is refused
        if self._abi == 1:
            for name in ("rename", "link", "renameat", "renameat2", "linkat"):
                yield _Question(name, partial(self._between_folders, name), (), ALLOW)

    def _questions_without_namespaces(self, shared: SharedMemory) -> Iterator[_Question]:
        for name, file in _CHANGE_ATTRIBUTES.items():
            yield _Question(name, partial(self._change, file))
        for request in _CHATTR_REQUESTS:
            is_request = (Argument(1, request, bits=0xFFFF),)  # the other bits vary by machine
            yield _Question("ioctl", partial(self._change, _DESCRIPTOR), is_request)
        if self._abi < landlock.TRUNCATE_SINCE:
            yield _Question("truncate", partial(self._change, _PATH))
        for name, (file, flags) in _OPEN.items():
            decide = partial(self._open, shared, file, flags)
            only_truncating = Argument(flags, os.O_TRUNC, bits=os.O_TRUNC | _WRITING)
            yield _Question(name, decide, (only_truncating,))
            yield _Question(name, decide, (Argument(flags, bits=_WRITING | os.O_NOFOLLOW),), ALLOW)
        for name, (old, new) in (("link", _TWO_PATHS), ("linkat", _TWO_PATHS_AT)):
            yield _Question(name, partial(shared.link, source=old, target=new), (), ALLOW)
        for name, file in (("unlink", _LINK), ("unlinkat", _LINK_AT)):
            yield _Question(name, partial(shared.unlink, file=file), (), ALLOW)
        if self._abi < landlock.SCOPES_SINCE:
            for name in ("kill", "tkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo"):
                yield _Question(name, lambda call: _signal(call.integer(0)))
            # A program signals its own threads with this, as `abort` does.
            yield _Question("tgkill", lambda call: _signal(call.integer(0)), (), ALLOW)
            yield _Question("pidfd_send_signal", _signal_by_descriptor)

    def _serve(self, listener: int) -> None:
        poll = select.poll()
        poll.register(listener, select.POLLIN)
        while poll.poll()[0][1] != select.POLLHUP:
            with contextlib.suppress(OSError):  # the caller was killed or interrupted meanwhile
                call = WaitingCall(listener)
                call.answer(self._decide(call))

    def _decide(self, call: WaitingCall) -> int | None:
        asked = [q for q in self._questions if NUMBERS.get(q.call) == call.number]
        try:
            for decide in dict.fromkeys(question.decide for question in asked):
                if (result := decide(call)) is not None:
                    return result
        except OSError as error:
            return -error.errno if error.errno else _REFUSED
        except (OverflowError, ValueError):  # no address
            return -errno.EFAULT
        return None

    def _is_writable(self, path: str) -> bool:
        return any(f"{path}/".startswith(f"{folder}/") for folder in self._writable)

    def _change(self, file: FileArguments, call: WaitingCall) -> int | None:
        path = call.path(file)
        return None if self._is_writable(path) or not call.mode(path) else _REFUSED

    def _open(
        self, shared: SharedMemory, file: FileArguments, flags_index: int, call: WaitingCall
    ) -> int | None:
        flags = call.integer(flags_index)
        if not flags & _WRITING and flags & os.O_TRUNC:  # early Landlock takes this for reading
            return self._change(file, call)
        try:
            return shared.open(call, file, flags)
        except PermissionError:  # a program such as ssh hides its memory; Landlock decides
            return None

    def _write_special(self, file: FileArguments, call: WaitingCall) -> int | None:
        """A read-only mount leaves devices and named pipes writable, and `/proc` is not one."""
        path = call.path(file)
        mode = call.mode(path)
        if stat.S_ISFIFO(mode):  # in an overlay, which has pipes of its own, or in scratch space
            flags = os.statvfs(call.seen_from_here(path)).f_flag
            return _REFUSED if flags & os.ST_RDONLY else None
        if stat.S_ISCHR(mode) or stat.S_ISBLK(mode) or (mode and path.startswith("/proc/")):
            allowed = landlock.writable_devices(self._devices)
            own = (f"{call.resolve(str(each))}/" for each in allowed)
            return None if f"{path}/".startswith(tuple(own)) else _REFUSED
        return None

    def _between_folders(self, name: str, call: WaitingCall) -> int | None:
        """The first Landlock refuses every such move, even within one writable folder."""
        files = _TWO_PATHS if name in ("rename", "link") else _TWO_PATHS_AT
        old, new = (call.path(file) for file in files)
        # In the namespace tier the mounts decide: the kernel refuses a move between two of them.
        if self._shared and not (self._is_writable(old) and self._is_writable(new)):
            return None
        old, new = call.seen_from_here(old), call.seen_from_here(new)
        if "link" in name:
            os.link(old, new, follow_symlinks=False)
        else:
            flags = call.integer(4) if name == "renameat2" else 0
            arguments = 0, os.fsencode(old), 0, os.fsencode(new), flags
            system.call("syscall", NUMBERS["renameat2"], *arguments)
        return 0

    def _bind(self, call: WaitingCall) -> None:
        address = _unix_address(call)
        if isinstance(address, bytes):
            taken = Path(call.process_folder, "net/unix").read_bytes()
            if b" %s\n" % address.replace(b"\0", b"@") not in taken:
                self._bound.add(address)
        elif address and not call.mode(address):
            self._bound.add(address)

    def _connect(self, call: WaitingCall) -> int | None:
        address = _unix_address(call)
        absent = isinstance(address, str) and not call.mode(address)
        return None if address is None or absent or address in self._bound else _REFUSED


def _unix_address(call: WaitingCall) -> str | bytes | None:
    """A path, the bytes of an abstract name, or None for another kind of socket."""
    address = call.memory(1, min(max(call.integer(2), 0), 128))
    family, name = address[:2], address[2:]
    if family != struct.pack("H", socket.AF_UNIX) or not name:
        return None
    return call.resolve(os.fsdecode(name.partition(b"\0")[0])) if name[0] else name


def _signal(target: int) -> int | None:
    """The keeper adopts orphans, so all that the program started descends from it."""
    if target == -1:
        return _REFUSED
    targets = [target] if target > 0 else _members(-target)  # 0 is the caller's own group
    return None if all(map(_is_descendant, targets)) else _REFUSED


def _signal_by_descriptor(call: WaitingCall) -> int | None:
    about = Path(call.process_folder, f"fdinfo/{call.integer(0)}").read_text()
    pid = int(about.partition("\nPid:")[2].split("\n")[0])
    return _signal(pid) if pid > 0 else -errno.ESRCH


def _members(group: int) -> Iterator[int]:
    for pid in map(int, filter(str.isdigit, os.listdir("/proc") if group else ())):
        with contextlib.suppress(OSError):
            if os.getpgid(pid) == group:
                yield pid


def _is_descendant(pid: int) -> bool:
    try:
        parent = int(Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[1])
    except FileNotFoundError:
        raise ProcessLookupError(errno.ESRCH, os.strerror(errno.ESRCH)) from None
    return parent == os.getpid() or (parent > 1 and _is_descendant(parent))
