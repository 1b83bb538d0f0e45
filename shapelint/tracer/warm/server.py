"""The warm tracer's loop: for each order on its input, import what is named, and fork.

Its input is a socket to `shapelint.worker.warm.keeper`, and each message is a line of JSON.
"""

from __future__ import annotations

import gc
import importlib
import json
import os
import signal
import sys
from typing import Any, Callable, NoReturn

from .. import FOLDER, guard
from ..recording.stacks import is_installed, is_standard
from .foresight import first_imports
from .lending import Lender
from .libraries import Libraries, Unsafe, require_one_thread
from .packages import is_neutral

Send = Callable[[bytes], None]

_exit, _kill = os._exit, os.kill  # as they are before any hook


class Server:
    """`sender(path)` makes the function that writes a record there."""

    def __init__(self, session_class: Any, orders: dict[str, Any], sender: Callable[[str], Send]):
        self._channel = os.dup(0)
        nothing = os.open(os.devnull, os.O_RDONLY)
        os.dup2(nothing, 0)
        os.close(nothing)
        self._sender = sender
        self._send: Send = lambda record: None
        self._session = session_class(orders["request"], lambda record: self._send(record))
        self._session.install()
        self._libraries = Libraries(self._session.reads)

    def serve(self) -> None:
        """Returns only in a fork, when its program has run."""
        with open(self._channel, "rb") as lines:
            self._reply(folders=[f for f in sys.path if is_installed(f) or is_standard(f)])
            for line in lines:
                orders = json.loads(line)
                os.chdir(orders["cwd"])
                self._prepare(orders)
                child = os.fork()
                if not child:
                    break
                os.chdir(os.sep)
                status = os.waitpid(child, 0)[1]
                killed = os.WIFSIGNALED(status)
                self._reply(status=-os.WTERMSIG(status) if killed else os.WEXITSTATUS(status))
            else:
                _exit(0)
        self._trace(orders)

    def _prepare(self, orders: dict[str, Any]) -> None:
        libraries, request, module = self._libraries, orders["request"], ""
        wanted = orders["imports"]
        if wanted is None:
            wanted = [(each, {}) for each in first_imports(request)]
        count = len(libraries.imports)
        try:
            require_one_thread()
            for module, settings in wanted:
                is_refused = any(f"{module}.".startswith(f"{each}.") for each in orders["refused"])
                if module not in sys.modules and not is_refused:
                    libraries.load(module, settings)
            new = libraries.imports[count:]
            files = libraries.new_files()
            own = os.path.join(request["real_root"], "")
            if any(f.startswith(own) and not f.startswith(FOLDER) for f in libraries.editable):
                module = ""
                raise Unsafe("the project's own code has been loaded")
        except Unsafe as reason:
            self._reply(refused=module, reason=str(reason))
            _exit(0)
        if new:
            gc.freeze()  # a fork's collector then leaves these pages shared
        self._reply(
            imported=[(each.module, each.settings, is_neutral(each.module)) for each in new],
            paths=[*files, *(path for each in new for path in each.seen.existed)],
        )

    def _trace(self, orders: dict[str, Any]) -> None:
        request, process = orders["request"], os.getpid()
        os.setsid()
        os.environ["PWD"] = orders["cwd"]
        importlib.invalidate_caches()
        if "numpy.random" in sys.modules:
            sys.modules["numpy.random"].seed()
        self._session.reads.take()
        guard.enter_project(request["root"], request["real_root"], **orders["guard"])
        send_record = self._sender(orders["record"])

        def report(doubt: str, module: str = "") -> None:
            asked = [(name, given, is_neutral(name)) for name, given in list(lender.asked.items())]
            told = {"asked": asked, "doubt": doubt, "module": module}
            self._sender(orders["asked"])(json.dumps(told).encode())

        def give_up(doubt: str, module: str) -> NoReturn:
            report(doubt, module)
            _kill(process, signal.SIGKILL)  # the caller may be a fork of the program
            _exit(1)

        def send(record: bytes) -> None:
            unasked = ", ".join(lender.unasked())
            report(unasked and f"the program did not import {unasked}")
            send_record(record)

        lender = Lender(self._libraries, self._session.reads, give_up)
        lender.install()
        self._send = send
        self._session.run(request)

    def _reply(self, **message: Any) -> None:
        with open(self._channel, "wb", closefd=False) as channel:
            channel.write(json.dumps(message).encode() + b"\n")
