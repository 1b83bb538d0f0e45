"""Edits are tried in an overlay, after the finding is shown."""

import dataclasses
import json
import subprocess
import sys
from types import SimpleNamespace

import pytest

from shapelint.engine import experiments
from shapelint.engine.tracing import trace_entry
from shapelint.registry import load_rules
from shapelint.report import sarif, text
from shapelint.report.view import View
from shapelint.results import Chosen, Entry, Report, TraceSettings
from tracing import PATIENT

FAULTY = """\
import jax.numpy as jnp, numpy as np

échantillon = np.arange(6.0)
rows = [échantillon]
batch = np.array([rows, rows])
print(jnp.concatenate([batch, np.ones((2, 4))], 1))
"""
TITLE = "write `échantillon` for `[échantillon]`: with this change the dry trace runs to its end"


@pytest.fixture
def events(monkeypatch):
    """Notes each experiment, and gives it all the time that a busy machine needs."""
    noted, run = [], experiments.run_guarded

    def run_guarded(job, cancel):
        noted.append(job.request["overlay"])
        return run(dataclasses.replace(job, timeout=PATIENT), cancel)

    monkeypatch.setattr(experiments, "run_guarded", run_guarded)
    monkeypatch.setattr(experiments, "time", SimpleNamespace(monotonic=lambda: 0.0))
    return noted


def trace(root, events):
    entry = Entry(root=str(root), cwd=str(root), chosen=Chosen.NAMED, command=("main.py",))
    rules = list(load_rules().values())
    return trace_entry(entry, TraceSettings(timeout=PATIENT), rules, on_finding=events.append)


@pytest.mark.parametrize("saved", [FAULTY, "\ufeff" + FAULTY.replace("\n", "\r\n")])
def test_the_finding_comes_first_and_then_gains_an_unsafe_fix(project, events, saved):
    root = project({"main.py": saved.encode()})
    result = trace(root, events)
    early, overlay = events
    assert (early.crash.message, early.crash.fix) == (result.crash.message, None)
    assert "rows = échantillon\n" in overlay[str(root / "main.py")]
    assert (result.crash.fix.title, result.crash.fix.safe) == (TITLE, False)
    assert (root / "main.py").read_bytes() == saved.encode()


def test_an_edit_that_fails_is_no_fix(project, events):
    result = trace(project({"main.py": FAULTY.replace("(2, 4)", "(3, 4)")}), events)
    assert (len(events), result.crash.fix) == (2, None)


def test_a_clean_program_has_no_experiment(project, events):
    result = trace(project({"main.py": FAULTY.replace("= [échantillon]", "= échantillon")}), events)
    assert (events, result.findings) == ([], ())


def test_the_fix_is_shown_and_never_applied(project, events):
    root = project({"main.py": FAULTY})
    finding = trace(root, events).crash
    shown = [line.plain for line in text.describe(finding, View(root))]
    assert shown[-2:] == ["4 - rows = [échantillon]", "4 + rows = échantillon"]

    log = json.loads(sarif.render(Report(findings=(finding,)), View(root), load_rules()))
    [fix] = log["runs"][0]["results"][0]["fixes"]
    region = {"startLine": 4, "startColumn": 8, "endLine": 4, "endColumn": 21}
    replacement = {"deletedRegion": region, "insertedContent": {"text": "échantillon"}}
    change = {"artifactLocation": {"uri": "main.py"}, "replacements": [replacement]}
    assert fix["artifactChanges"] == [change]

    command = [sys.executable, "-m", "shapelint", "--fix", "--timeout", "900", "main.py"]
    assert subprocess.run(command, cwd=root, capture_output=True).returncode == 1
    assert (root / "main.py").read_text(encoding="utf-8") == FAULTY


UNMAPPED = """\
import jax, jax.numpy as jnp

def energy(scale, position):
    return jax.grad(lambda p: jnp.sum(p**2, axis=-1))(position) * scale

positions = jax.random.normal(jax.random.key(0), (5, 3))
print(energy(jnp.float32(2), positions))
"""


def test_a_missing_vmap_maps_only_the_arguments_that_have_the_rows(project, events):
    fixes = trace(project({"main.py": UNMAPPED}), events).crash.fixes
    mapped = "jax.vmap(energy, (None, 0))(jnp.float32(2), positions)"
    assert mapped in [edit.replacement for fix in fixes for edit in fix.edits]


PINNED = """\
import jax.numpy as jnp

weights = jnp.ones(3)
assert len(weights) == 3
offsets = jnp.ones(4)
print(weights + offsets)
"""


def test_a_line_whose_edit_breaks_what_worked_goes_last(project, events):
    result = trace(project({"main.py": PINNED}), events)
    lines = [[label.span.line for label in each.crash.causes] for each in (events[0], result)]
    assert lines == [[3, 5], [5, 3]]
    assert [fix.edits[0].replacement for fix in result.crash.fixes] == ["3"]
