"""The real run: the program as the user would have started it, with the tracer attached."""

import contextlib
import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from shapelint.errors import UserError
from shapelint.worker.job import Job, Outcome
from shapelint.worker.scratch import Scratch

_COMPANION = [sys.executable, "-I", "-S", str(Path(__file__).with_name("companions.py"))]
_RELAYED = [
    getattr(signal, f"SIG{name}")
    for name in ("HUP", "INT", "QUIT", "TERM", "USR1", "USR2", "ALRM", "XCPU", "URG", "BREAK")
    if hasattr(signal, f"SIG{name}")
]


def run_unguarded(job: Job) -> Outcome:
    """Run `job` on our own streams and terminal, with no limits. Signals are passed on to it."""
    job = replace(job, root=job.root.resolve())
    scratch = Scratch.unused("run")
    events: queue.SimpleQueue[int | None] = queue.SimpleQueue()  # signals; None is the exit
    with _companion("janitor", str(scratch.path), start_new_session=True) as janitor:
        scratch.path.mkdir(mode=0o700)
        with _witness() as witness, _catching_signals(events):
            program = _start(job, scratch)
            _tell(janitor, program.pid)
            threading.Thread(target=_await_exit, args=[program, events], daemon=True).start()
            _relay(events, program, witness)
            _tell(janitor, 0)
        record = scratch.record()
    scratch.remove()  # in case the janitor was killed
    return Outcome(record, program.wait(), "exit", "", None)


def _start(job: Job, scratch: Scratch) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            scratch.boot_command(job, scratch.orders(job, job.root)),
            cwd=job.cwd,
            env=os.environ | job.env,
            close_fds=False,  # what the shell handed us, as in `3<data`, is the program's
        )
    except OSError as error:
        raise UserError(f"cannot start `{job.python}`: {error}") from error


def _await_exit(program: subprocess.Popen[bytes], events: queue.SimpleQueue[int | None]) -> None:
    program.wait()
    events.put(None)


def _relay(
    events: queue.SimpleQueue[int | None],
    program: subprocess.Popen[bytes],
    witness: subprocess.Popen[bytes] | None,
) -> None:
    """Pass on the signals that were sent to us alone.

    A terminal, `killpg` and a job scheduler signal the program themselves. They also signal the
    witness, an idle process beside it, which is how we can tell.
    """
    waiting: list[int | None] = []
    while (number := waiting.pop(0) if waiting else events.get()) is not None:
        if witness is None:
            continue  # a Windows console tells every process attached to it
        assert witness.stdout is not None
        _tell(witness, number)
        sent_to_all = witness.stdout.read(1) == b"y"
        while not events.empty():
            # `timeout` signals us and then our group. That is one signal, as the kernel would say.
            if (later := events.get()) != number:
                waiting.append(later)
        with contextlib.suppress(ProcessLookupError):
            if not sent_to_all or os.getpgid(program.pid) != os.getpgrp():
                program.send_signal(number)


@contextlib.contextmanager
def _catching_signals(events: queue.SimpleQueue[int | None]) -> Iterator[None]:
    with contextlib.ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in _RELAYED:
                # What `nohup` ignores for us stays ignored, so that the program inherits that.
                if signal.getsignal(number) not in (signal.SIG_IGN, None):
                    previous = signal.signal(number, lambda caught, _: events.put(caught))
                    restore.callback(signal.signal, number, previous)
        yield


def _witness() -> contextlib.AbstractContextManager[subprocess.Popen[bytes] | None]:
    if sys.platform == "win32":
        return contextlib.nullcontext()
    # Born with the signals blocked, it keeps each one pending until we ask.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _RELAYED)
    try:
        return _companion("witness", start_new_session=False)
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _companion(*arguments: str, start_new_session: bool) -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [*_COMPANION, *arguments],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        bufsize=0,
        start_new_session=start_new_session,
    )


def _tell(companion: subprocess.Popen[bytes], number: int) -> None:
    assert companion.stdin is not None
    with contextlib.suppress(OSError):  # the run goes on without a companion that was killed
        companion.stdin.write(b"%d\n" % number)
