"""The process that plans traces, builds their graphs and runs the rules on them.

In the server's own process that work would hold the interpreter lock against each keystroke. It
lasts from one save to the next, and so do its warm tracers. It reads pickled requests, each of
which cancels the one before, as a `None` does. It writes pickled events, each after its length,
and ends when its input closes. The guard's keepers then end all that was traced.
"""

import gc
import os
import pickle
import queue
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from msgspec import Struct

from shapelint.config import nearest_project
from shapelint.engine.checking import check_program
from shapelint.engine.entries import EntryPlan, plan_entries
from shapelint.engine.workspace import Options, Workspace
from shapelint.errors import UserError
from shapelint.findings import Finding
from shapelint.results import Entry, EntryResult
from shapelint.server.snapshot import paths_in
from shapelint.source.text import read_lines
from shapelint.worker import keeping_warm

HEADER_BYTES = 8
# -P: the editor may have started us in the project, where a file could pose as a library.
COMMAND = (sys.executable, "-P", "-c", f"from {__name__} import main; main()")


class Request(Struct, frozen=True):
    number: int  # comes back with each of its events, the last of which is `None`
    root: Path
    options: Options
    asked: tuple[Entry, ...]
    folder: Path | None  # also trace what `shapelint check` would under it
    current: frozenset[Entry]  # need no new trace


class Started(Struct, frozen=True):
    entry: Entry
    done: int
    total: int


class Traced(Struct, frozen=True):
    result: EntryResult
    from_source: tuple[Finding, ...]  # those of its findings that the source pass made
    code: dict[str, str]  # of the files that it ran or points into, as they were traced
    is_final: bool  # if not, experiments may yet reorder its causes and add a fix


class Refused(Struct, frozen=True):
    reason: str


Event = EntryPlan | Started | Traced | Refused


Due = tuple[Request, threading.Event]  # with what cancels it


def main() -> None:
    output, sys.stdout = sys.stdout.buffer, sys.stderr
    if sys.platform != "win32":
        os.nice(10)
    requests: queue.SimpleQueue[Due] = queue.SimpleQueue()
    threading.Thread(target=_read_requests, args=[requests], daemon=True).start()

    def send(number: int, event: Event | None) -> None:
        data = pickle.dumps((number, event))
        output.write(len(data).to_bytes(HEADER_BYTES) + data)
        output.flush()

    with keeping_warm():
        while True:
            request, cancel = requests.get()
            if not cancel.is_set():
                _serve(request, cancel, partial(send, request.number))
            send(request.number, None)
            if requests.empty():
                gc.collect()  # a trace's graph is all cycles, and nobody is waiting now


def _read_requests(requests: queue.SimpleQueue[Due]) -> None:
    # Not `sys.stdin`, whose lock a fork of this process, or its exit, would wait for.
    with open(os.dup(sys.stdin.fileno()), "rb") as stream, suppress(EOFError):
        cancel = threading.Event()
        while True:
            request = pickle.load(stream)
            cancel.set()
            if request is not None:
                cancel = threading.Event()
                requests.put((request, cancel))
    os._exit(1)


def _serve(request: Request, cancel: threading.Event, send: Callable[[Event], None]) -> None:
    try:
        workspace = Workspace(request.root, request.options)
        plan = _plan(workspace, request)
        send(plan)
        due = [entry for entry in plan.entries if entry not in request.current]
        for done, entry in enumerate(due):
            if not cancel.is_set():
                send(Started(entry, done, len(due)))
                _trace(workspace, entry, cancel, send)
    except UserError as error:
        send(Refused(str(error)))


def _plan(workspace: Workspace, request: Request) -> EntryPlan:
    if request.folder is None:
        return EntryPlan(request.asked, ())
    files = [
        file
        for file in workspace.find_files([request.folder])
        if nearest_project(file.parent) in (None, workspace.root)
    ]
    plan = plan_entries(workspace, workspace.load(files), [request.folder])
    left_out = tuple(each for each in plan.left_out if each[0] not in request.asked)
    return EntryPlan(tuple(dict.fromkeys((*request.asked, *plan.entries))), left_out)


def _trace(
    workspace: Workspace, entry: Entry, cancel: threading.Event, send: Callable[[Event], None]
) -> None:
    from shapelint.engine.tracing import trace_entry  # the server itself never needs the graph

    start = time.time()
    traced = trace_entry(
        entry,
        workspace.settings,
        [*workspace.rules.values()],
        hints=True,
        cancel=cancel,
        on_finding=lambda early: send(_traced(workspace, early, start, is_final=False)),
    )
    send(_traced(workspace, traced, start, is_final=True))


def _traced(workspace: Workspace, traced: EntryResult, start: float, *, is_final: bool) -> Traced:
    [result] = check_program(workspace, traced).entries
    from_source = tuple(each for each in result.findings if each not in traced.findings)
    spans = [
        *(hint.span for hint in result.hints),
        *(origin.span for hint in result.hints for origin in hint.origins),
        *(layer.span for layer in result.layers),
        result.stop and result.stop.span,
    ]
    code = {}
    for path in paths_in(result.findings) | result.files | {span.path for span in spans if span}:
        lines = read_lines(path)
        with suppress(OSError):
            # Nobody knows which text ran of a file that was written meanwhile.
            if not start <= os.stat(path).st_mtime <= time.time():
                code[path] = "\n".join(lines) + "\n"
    return Traced(result, from_source, code, is_final)
