"""Tries the edits that a crash's leads carry.

An edit that passes becomes a fix, but says little of the cause: either side of a mismatch can be
made to fit the other. But if another breaks what had worked, its line is right as it is.
"""

import dataclasses
import threading
import time
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from shapelint.engine.trace_attempts import Attempt
from shapelint.engine.trace_findings import judge
from shapelint.engine.trace_notebook import in_cells
from shapelint.findings import Finding, Fix, Label, Severity
from shapelint.graph.core.crash import Crash
from shapelint.graph.core.graph import Graph
from shapelint.plugin import Rule
from shapelint.results import EntryResult, Status
from shapelint.worker import run_guarded

_MAX_FIXES = 2
_LEAST_SECONDS = 2.0  # about what a cold trace spends on imports
_PASSED = "with this change the dry trace runs to its end"


def with_experiments(
    result: EntryResult,
    attempts: Sequence[Attempt],
    rules: Sequence[Rule],
    seconds: float,
    cancel: threading.Event | None,
    on_finding: Callable[[EntryResult], None],
) -> EntryResult:
    """The finding took `seconds`, and the experiments take no more than a cold one would have.

    `on_finding` gets the result as it stands, if there is anything to try.
    """
    finding, crashed = result.crash, attempts[0]
    if finding is None or (crash := crashed.crash) is None or not finding.leads:
        return result
    on_finding(in_cells(result))
    fixes: dict[str, Fix] = {}  # by their label: a missing step may be taken on several lines
    cleared: list[Label] = []
    deadline, took = time.monotonic() + max(seconds, _LEAST_SECONDS), 0.0
    for lead in finding.leads:
        left = deadline - time.monotonic()
        if left <= took or len(fixes) == _MAX_FIXES or (cancel and cancel.is_set()):
            break
        if lead.repair is None or lead.label.text in fixes:
            continue
        request = {**crashed.job.request, "overlay": _overlay(crash.graph, lead.repair)}
        job = dataclasses.replace(crashed.job, request=request, timeout=left)
        tried = dataclasses.replace(crashed, outcome=run_guarded(job, cancel))
        after = judge(result.entry, tried, rules)
        if after.status is Status.FINISHED and _faults(after.findings) <= _faults(result.findings):
            fixes[lead.label.text] = replace(lead.repair, title=f"{lead.repair.title}: {_PASSED}")
        elif tried.crash is not None and _is_sooner(tried.crash, crash):
            cleared.append(lead.label)
        took = left - (deadline - time.monotonic())
    passed = list(fixes.values())
    causes = tuple(sorted(finding.causes, key=lambda cause: bool(passed) and cause in cleared))
    fix = passed[0] if passed else finding.fix
    told = replace(finding, causes=causes, fix=fix, other_fixes=tuple(passed[1:]), leads=())
    findings = tuple(told if each == finding else each for each in result.findings)
    return replace(result, findings=findings, crash=told)


def _overlay(graph: Graph, repair: Fix) -> dict[str, str]:
    [edit] = repair.edits
    span = edit.span
    lines = list(graph.sources.lines(span.path))
    line = lines[span.line - 1]
    lines[span.line - 1] = line[: span.column - 1] + edit.replacement + line[span.end_column - 1 :]
    return {span.path: "\n".join(lines) + "\n"}


def _is_sooner(new: Crash, old: Crash) -> bool:
    """An edit shifts columns, so places are compared by line."""
    stacks = (crash.stack.user_spans if crash.stack else [] for crash in (new, old))
    here, there = ([(span.path, span.line) for span in stack] for stack in stacks)
    return here != there and new.position <= old.position


def _faults(findings: Sequence[Finding]) -> set[tuple[str, str, int]]:
    spans = ((f.rule, f.primary.span) for f in findings if f.severity is not Severity.NOTE)
    return {(rule, span.path, span.line) for rule, span in spans}
