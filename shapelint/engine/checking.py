"""A whole check: from paths, or from one traced program, to a report."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from shapelint.config import find_root, nearest_project
from shapelint.engine.entries import EntryPlan, plan_entries
from shapelint.engine.merging import distinct, merge
from shapelint.engine.scheduling import Progress, Round, trace_all
from shapelint.engine.secrets import Secrets, without_secrets
from shapelint.engine.workspace import Options, Workspace
from shapelint.findings import Finding, Label, Severity
from shapelint.results import Chosen, Entry, EntryResult, Report

# Is given a project's results and its untraced entries, if all are known. Returns those results.
Recorder = Callable[[Workspace, Sequence[EntryResult], Sequence[Entry] | None], list[EntryResult]]


class _Part:
    """The share of a check that one `pyproject.toml` governs, with its source pass done."""

    def __init__(self, workspace: Workspace, files: Sequence[Path]) -> None:
        self.workspace = workspace
        self.files = files
        self.project = workspace.load(files)
        self.in_source = workspace.source_findings(self.project)

    def module_classes(self) -> list[Label]:
        """Those that a trace could reach: a base class is seen only under its subclass's name."""
        return [
            Label(module.span, module.name)
            for module in self.project.module_classes
            if not module.abstract and not self.project.is_base_only(module.key)
        ]

    def merged(self, result: EntryResult) -> EntryResult:
        """A trace may end in a file that was not asked for, whose source then explains it."""
        in_source = self.in_source
        ran = set(_files_that_ran(result))
        if (result.raised or result.findings) and not ran.issubset(self.files):
            in_source = [*in_source, *_Part(self.workspace, sorted(ran)).in_source]
        return merge(in_source, without_secrets(result), self.workspace.rules)


def check_paths(
    paths: Sequence[Path],
    cwd: Path,
    options: Options,
    *,
    trace: bool = True,
    progress: Progress = lambda message: None,
    record: Recorder | None = None,
    current: Round | None = None,
) -> Report:
    progress("reading source")
    parts = [_Part(*share) for share in _files_by_workspace(paths, cwd, options)]
    plans = [_plan(part, paths) if trace else EntryPlan((), ()) for part in parts]
    work = [(part, each) for part, plan in zip(parts, plans, strict=True) for each in plan.entries]
    due = [(part.workspace, entry) for part, entry in work]
    traced = trace_all(due, options.jobs, progress, current)
    if record is not None:
        pairs, pending = zip(parts, plans, strict=True), iter(traced)
        traced = [each for pair in pairs for each in _recorded(*pair, paths, pending, record)]
    findings = [finding for part in parts for finding in part.workspace.keep(part.in_source)]
    results = []
    for (part, _), result in zip(work, traced, strict=True):
        results.append(part.merged(result))
        findings += part.workspace.keep(results[-1].findings)
    left_out = tuple(Secrets(each[0]).mask(each) for plan in plans for each in plan.left_out)
    report = _report(parts, findings, results, tracing=trace, left_out=left_out)
    return replace(report, unguarded=any(plan.unguarded for plan in plans))


def check_program(workspace: Workspace, result: EntryResult) -> Report:
    """The report on one program. Source errors in code that it got past are not its faults."""
    part = _Part(workspace, _files_that_ran(result))
    entry, result = result.entry, part.merged(result)
    if entry.source or entry.chosen is not Chosen.NAMED:
        result = replace(result, entry=entry)  # the project's own words, which the editor keys by
    warnings = [finding for finding in part.in_source if finding.severity is Severity.WARNING]
    return _report([part], workspace.keep([*result.findings, *warnings]), [result])


def files_to_check(paths: Sequence[Path], cwd: Path, options: Options) -> list[Path]:
    return [file for _, files in _files_by_workspace(paths, cwd, options) for file in files]


def _files_by_workspace(
    paths: Sequence[Path], cwd: Path, options: Options
) -> list[tuple[Workspace, list[Path]]]:
    workspace_at = cache(lambda root: Workspace(root, options))
    project_of = cache(nearest_project)
    asked: dict[Path, list[Path]] = defaultdict(list)
    for path in paths:
        asked[find_root(path, cwd)].append(path)
    files: dict[Path, set[Path]] = {root: set() for root in asked}
    for root, own_paths in asked.items():
        nested: dict[Path, set[Path]] = defaultdict(set)
        for file in workspace_at(root).find_files(own_paths):
            project = project_of(file.parent)
            nested[project if project and project.is_relative_to(root) else root].add(file)
        for inner, found in nested.items():
            if inner != root:
                found &= set(workspace_at(inner).find_files([inner]))
            files.setdefault(inner, set()).update(found)
    return [(workspace_at(root), sorted(found)) for root, found in sorted(files.items())]


def _plan(part: _Part, paths: Sequence[Path]) -> EntryPlan:
    files = set(part.files)
    own = [path for path in paths if path in files or path.is_dir()]
    return plan_entries(part.workspace, part.project, own)


def _recorded(
    part: _Part,
    plan: EntryPlan,
    paths: Sequence[Path],
    traced: Iterator[EntryResult],
    record: Recorder,
) -> list[EntryResult]:
    workspace = part.workspace
    is_whole = any(map(workspace.root.is_relative_to, paths)) and not workspace.options.exclude
    others = [entry for entry, _ in plan.left_out]
    own = [next(traced) for _ in plan.entries]
    return record(workspace, own, others if is_whole and not part.project.unreadable else None)


def _files_that_ran(result: EntryResult) -> list[Path]:
    # A real run may have removed its own generated code.
    return sorted(filter(Path.is_file, map(Path, result.files)))


def _report(
    parts: Sequence[_Part],
    findings: Iterable[Finding],
    results: Sequence[EntryResult],
    *,
    tracing: bool = True,
    left_out: tuple[tuple[Entry, str], ...] = (),
) -> Report:
    reached = {each for result in results for each in result.reached}
    return Report(
        findings=tuple(distinct(findings)),
        entries=tuple(results),
        tracing=tracing,
        files=sum(len(part.files) for part in parts),
        unreached=tuple(
            module
            for part in (parts if tracing else ())
            for module in part.module_classes()
            if (module.span.path, module.text) not in reached
        ),
        left_out=left_out,
        unreadable=tuple(each for part in parts for each in part.project.unreadable),
        partly_read=frozenset(path for part in parts for path in part.project.partly_read),
        unreadable_with_jax=tuple(p for part in parts for p in part.project.unreadable_with_jax),
    )
