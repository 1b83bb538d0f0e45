"""Traces entries side by side."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from shapelint.engine.secrets import without_secrets
from shapelint.engine.workspace import Workspace
from shapelint.findings import Finding
from shapelint.results import Entry, EntryResult

Progress = Callable[[str | Finding], None]  # a finding comes while its causes are still tried
_MEMORY_PER_TRACE = 2 << 30


def trace_all(
    work: Sequence[tuple[Workspace, Entry]], jobs: int, progress: Progress
) -> list[EntryResult]:
    """In the order given. An exception, Ctrl-C too, ends every trace before it goes on."""
    if not work:
        return []
    from shapelint.worker import keeping_warm

    with keeping_warm():
        return _trace_all(work, jobs, progress)


def _trace_all(
    work: Sequence[tuple[Workspace, Entry]], jobs: int, progress: Progress
) -> list[EntryResult]:
    from shapelint.engine.tracing import trace_entry  # a source check never needs the graph

    if min(jobs, len(work)) > 1:
        jobs = min(jobs, _room_for([workspace for workspace, _ in work]))
    cancel = threading.Event()
    pool = ThreadPoolExecutor(jobs)

    def trace(workspace: Workspace, entry: Entry) -> EntryResult:
        def show(early: EntryResult) -> None:
            for finding in workspace.keep(without_secrets(early).findings[:1]):
                progress(finding)

        rules = [*workspace.rules.values()]
        return trace_entry(entry, workspace.settings, rules, cancel=cancel, on_finding=show)

    try:
        futures = {pool.submit(trace, workspace, entry): entry for workspace, entry in work}
        finishing = as_completed(futures)
        for done in range(len(work)):
            names = [entry.name for future, entry in futures.items() if not future.done()]
            progress(f"tracing {', '.join(names[:jobs])} ({done} of {len(work)} done)")
            next(finishing).result()
        return [future.result() for future in futures]
    finally:
        cancel.set()
        pool.shutdown(cancel_futures=True)


def _room_for(workspaces: Sequence[Workspace]) -> int:
    if any(workspace.settings.device == "gpu" for workspace in workspaces):
        return 1  # two programs may not fit on one card
    import psutil  # slow to import, and one entry does not need it

    return max(1, psutil.virtual_memory().available // _MEMORY_PER_TRACE)
