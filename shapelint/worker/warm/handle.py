"""Our end of one warm tracer."""

import socket
import subprocess
import threading
from dataclasses import replace
from multiprocessing.connection import Connection

from shapelint.worker.launch import CANCEL_POLL, keeper_command
from shapelint.worker.scratch import Scratch
from shapelint.worker.warm.messages import CANCEL, Answer, Import, Order, Setback


class WarmTracer:
    """Runs one trace at a time. It ends with `close`, or when our process does."""

    def __init__(self) -> None:
        self.imports: set[Import] = set()
        self._scratch = Scratch.unused()
        self._has_answered = False
        ours, keepers = socket.socketpair()
        self._connection = Connection(ours.detach())
        with keepers:
            command = keeper_command("shapelint.worker.warm.keeper")
            self._keeper = subprocess.Popen(
                command, stdin=keepers.fileno(), stdout=subprocess.DEVNULL, start_new_session=True
            )

    def run(self, order: Order, cancel: threading.Event | None) -> Answer:
        try:
            self._connection.send(replace(order, plan=replace(order.plan, scratch=self._scratch)))
            while not self._connection.poll(CANCEL_POLL):
                if cancel is not None and cancel.is_set():
                    self._connection.send(CANCEL)
                    break
            answer: Answer = self._connection.recv()
        except (EOFError, OSError):  # an old one may have retired
            return Answer(Setback.STALE if self._has_answered else Setback.FAILED)
        self._has_answered = True
        self.imports.update(answer.imported)
        return answer

    def close(self) -> None:
        self._connection.close()
        self._keeper.wait()
        self._scratch.remove()  # in case the keeper was killed
