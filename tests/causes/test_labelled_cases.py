"""A labelled case is found with its cause first, or just as `known_misses.toml` says.

The figures are those of `docs/benchmarks.md`, on the first trace of each faulty twin. The traces
are kept in pytest's cache until the case, the tracer or a package changes.
"""

import hashlib
import json
import os
import pickle
import shutil
import sys
import tomllib
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

import pytest

from shapelint.engine import trace_attempts
from shapelint.engine.checking import check_program
from shapelint.engine.trace_attempts import TraceRunner
from shapelint.engine.trace_findings import judge
from shapelint.engine.tracing import trace_entry
from shapelint.engine.workspace import Options, Workspace
from shapelint.findings import Severity
from shapelint.results import Chosen, Entry, Status, TraceSettings
from tracing import PATIENT

CHECKOUT = Path(__file__).resolve().parents[2]
FILES = [*CHECKOUT.glob("tests/cases/*/case.json"), *CHECKOUT.glob("benchmarks/cases/*/case.json")]
CASES = {file.parent: json.loads(file.read_text()) for file in sorted(FILES)}
MISSES = tomllib.loads(Path(__file__).with_name("known_misses.toml").read_text())
SETTINGS = TraceSettings(timeout=PATIENT)


def cases(*, are_faulty):
    chosen = (case for case, label in CASES.items() if (label["outcome"] != "clean") == are_faulty)
    return [pytest.param(case, id=case.name, marks=marks_of(case)) for case in chosen]


def marks_of(case):
    """All of them take too long for a run with no kept traces."""
    is_usual = case.parent == CHECKOUT / "tests/cases" or "report" in CASES[case]
    is_asked = os.environ.get("SHAPELINT_ALL_CASES") == "1"
    return pytest.mark.skipif(not (is_usual or is_asked), reason="set SHAPELINT_ALL_CASES=1")


def digest(folder):
    files = sorted(folder.rglob("*.py"))
    return hashlib.sha256(b"".join(os.fsencode(file) + file.read_bytes() for file in files))


@cache
def tracer_version():
    installed = sorted(f"{each.name}={each.version}" for each in distributions())
    return digest(CHECKOUT / "shapelint/tracer").digest() + str(installed).encode()


@pytest.fixture
def entry_of(request, tmp_path, monkeypatch, warm):
    """The entry for a copy of one twin, with its checkpoint written. Its traces are kept."""
    store = getattr(request.config, "cache", None)
    store = store.mkdir("cases") if store else tmp_path
    run_guarded = trace_attempts.run_guarded

    def kept_or_run(job, cancel):
        asked = hashlib.sha256(repr((job.request, job.env)).encode())
        file = job.root.with_name(f"{asked.hexdigest()[:16]}.outcome")
        if not file.exists():
            file.write_bytes(pickle.dumps(run_guarded(job, cancel)))
        return pickle.loads(file.read_bytes())

    def make(case, twin):
        key = digest(case)
        key.update(tracer_version())
        root = store / case.name / key.hexdigest()[:16] / twin
        if not root.with_name("ready").exists():
            shutil.rmtree(store / case.name, ignore_errors=True)
            shutil.copytree(case / twin, root)
            if (prepare := case / "prepare.py").exists():
                status, output = warm.run(sys.executable, [str(prepare)], root)
                assert status == 0, output
            root.with_name("ready").touch()
        return Entry(root=str(root), cwd=str(root), chosen=Chosen.NAMED, command=("main.py",))

    monkeypatch.setattr(trace_attempts, "run_guarded", kept_or_run)
    return make


def faults_in(workspace, result):
    findings = check_program(workspace, result).findings
    return [finding for finding in findings if finding.severity is not Severity.NOTE]


def standing(label, findings, root):
    """A miss, as `known_misses.toml` heads it; or "first"."""
    if len(findings) != 1:
        return "repeated" if findings else "not-found"
    spans = [each.span for each in (findings[0].primary, *findings[0].causes)]
    places = [f"{os.path.relpath(span.path, root)}:{span.line}" for span in spans]
    assert {label["symptom"], *label["cause"]} & set(places), places
    if label["symptom"] in label["cause"] or set(places[:2]) & set(label["cause"]):
        return "first"
    return "not-first" if set(places) & set(label["cause"]) else "not-named"


@pytest.mark.parametrize("case", cases(are_faulty=True))
def test_a_fault_is_one_finding_that_names_its_cause(case, entry_of):
    entry = entry_of(case, "bug")
    workspace = Workspace(Path(entry.root), Options(cache=False))
    attempt = TraceRunner(entry, SETTINGS, None).dry()
    findings = faults_in(workspace, judge(entry, attempt, list(workspace.rules.values())))
    known = next((miss for miss, names in MISSES.items() if case.name in names), "first")
    assert standing(CASES[case], findings, entry.root) == known, findings


@pytest.mark.parametrize("case", cases(are_faulty=False))
def test_a_trap_is_clean(case, entry_of):
    entry = entry_of(case, "fixed")
    workspace = Workspace(Path(entry.root), Options(cache=False))
    result = trace_entry(entry, SETTINGS, list(workspace.rules.values()))
    assert faults_in(workspace, result) == []
    assert result.status is Status.FINISHED or CASES[case]["kind"] == "value-dependent"


def test_each_known_miss_is_a_case():
    assert {name for names in MISSES.values() for name in names} <= {case.name for case in CASES}
