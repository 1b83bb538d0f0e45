"""Traces a sample program, and reads its expectations from its comments."""

import os
import re
import sys
from pathlib import Path
from unittest import mock

from shapelint.engine.trace_attempts import TraceRunner
from shapelint.engine.tracing import explain_run, trace_entry
from shapelint.registry import load_rules
from shapelint.results import Chosen, Entry, TraceSettings
from warm import QUICK_XLA

PATIENT = 900.0  # seconds; a busy machine must not fail a test


def without_experiments():
    """Tried edits double what a crash costs, and `tests/causes` is about them."""
    return mock.patch("shapelint.engine.tracing.with_experiments", lambda result, *_, **__: result)


def trace(root, *command, python="", real=False, timeout=PATIENT, **entry):
    entry = {"chosen": Chosen.NAMED, **entry}
    entry = Entry(root=str(root), cwd=str(root), command=command, **entry)
    settings = TraceSettings(python=python, timeout=timeout)
    rules = list(load_rules().values())
    if real:
        quick = {"XLA_FLAGS": QUICK_XLA} if python in ("", sys.executable) else {}
        with mock.patch.dict(os.environ, quick):
            attempt = TraceRunner(entry, settings, None).real()
        return explain_run(entry, attempt, rules)
    with without_experiments():
        return trace_entry(entry, settings, rules)


def marked(path, marker):
    """`{name: line}` for each comment `# marker: name`."""
    lines = enumerate(Path(path).read_text(encoding="utf-8").split("\n"), 1)
    return {m[1]: n for n, line in lines for m in re.finditer(rf"# {marker}: ([\w-]+)", line)}


def lines_of(finding):
    return [label.span.line for label in (finding.primary, *finding.causes)]
