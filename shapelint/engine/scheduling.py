"""Traces entries side by side."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from shapelint.engine.secrets import without_secrets
from shapelint.engine.workspace import Workspace
from shapelint.findings import Finding
from shapelint.results import Entry, EntryResult
from shapelint.worker import keeping_warm

if TYPE_CHECKING:
    from shapelint.engine.trace_cache import TraceMemory

Progress = Callable[[str | Finding], None]  # a finding comes while its causes are still tried
_MEMORY_PER_TRACE = 2 << 30


class Cancelled(Exception):
    pass


@dataclass(frozen=True)
class Round:
    """One of the checks of a process that checks again and again."""

    memory: "TraceMemory | None" = None
    cancel: threading.Event = field(default_factory=threading.Event)  # raises `Cancelled`


def trace_all(
    work: Sequence[tuple[Workspace, Entry]],
    jobs: int,
    progress: Progress,
    current: Round | None = None,
) -> list[EntryResult]:
    """In the order given. An exception, Ctrl-C too, ends every trace before it goes on."""
    if not work:
        return []
    from shapelint.engine.tracing import trace_entry  # a source check never needs the graph

    if min(jobs, len(work)) > 1:
        jobs = min(jobs, _room_for([workspace for workspace, _ in work]))
    memory, cancel = (current.memory, current.cancel) if current else (None, threading.Event())

    def trace(workspace: Workspace, entry: Entry) -> EntryResult:
        def show(early: EntryResult) -> None:
            for finding in workspace.keep(without_secrets(early).findings[:1]):
                progress(finding)

        settings, rules = workspace.settings, [*workspace.rules.values()]
        result = trace_entry(entry, settings, rules, cancel=cancel, on_finding=show, memory=memory)
        if cancel.is_set():
            raise Cancelled
        return result

    with keeping_warm(), ThreadPoolExecutor(jobs) as pool:
        try:
            futures = {pool.submit(trace, workspace, entry): entry for workspace, entry in work}
            finishing = as_completed(futures)
            for done in range(len(work)):
                names = [entry.name for future, entry in futures.items() if not future.done()]
                progress(f"tracing {', '.join(names[:jobs])} ({done} of {len(work)} done)")
                next(finishing).result()
        except BaseException:
            cancel.set()
            pool.shutdown(cancel_futures=True)
            raise
    return [future.result() for future in futures]


def _room_for(workspaces: Sequence[Workspace]) -> int:
    if any(workspace.settings.device == "gpu" for workspace in workspaces):
        return 1  # two programs may not fit on one card
    import psutil  # slow to import, and one entry does not need it

    return max(1, psutil.virtual_memory().available // _MEMORY_PER_TRACE)
