import re
from pathlib import Path

import pytest

from shapelint.engine.trace_attempts import TraceRunner
from shapelint.engine.trace_findings import judge
from shapelint.engine.tracing import trace_entry
from shapelint.registry import load_rules
from shapelint.results import Chosen, Entry, TraceSettings

SAMPLES = Path(__file__).parent / "samples"
RULES = [rule for rule in load_rules().values() if rule.family in ("device", "shape", "program")]


def settings_for(device, **others):
    kind, _, count = device.partition(":")
    return TraceSettings(device=kind, device_count=int(count or 0), timeout=300, **others)


def entry_in(root, **what):
    return Entry(root=str(root), cwd=str(root), chosen=Chosen.NAMED, **what)


@pytest.fixture(autouse=True)
def no_hardware(monkeypatch):
    """The tests mean the same on a machine that has an accelerator."""
    monkeypatch.setattr("shapelint.engine.trace_device._NODES", {"gpu": (), "tpu": ()})


@pytest.fixture
def sample(project):
    """Trace a sample once. Returns the result, its graph, and what the comments expect."""

    def trace(name, device, python, *arguments, **settings):
        source = (SAMPLES / name).read_text()
        entry = entry_in(project({name: source}), command=(name, *arguments))
        attempt = TraceRunner(entry, settings_for(device, python=python, **settings), None).dry()
        return judge(entry, attempt, RULES), attempt.graph, _expected(source)

    return trace


@pytest.fixture
def check(project):
    """The whole check of a script, or of a model in it."""

    def trace(source, device="cpu", model="", inputs=(), **settings):
        root = project({"main.py": source})
        what = {"model": model, "inputs": inputs} if model else {"command": ("main.py",)}
        return trace_entry(entry_in(root, **what), settings_for(device, **settings), RULES)

    return trace


def _expected(source):
    """{line: (rule, lines of its causes)} from `# rule: names` and `# cause: name`."""
    comments = {
        number: (match[1], match[2].split())
        for number, line in enumerate(source.splitlines(), 1)
        if (match := re.search(r"  # ([a-z0-9-]+):(.*)", line))
    }
    causes = {names[0]: line for line, (rule, names) in comments.items() if rule == "cause"}
    return {
        line: (rule, {causes[name] for name in names})
        for line, (rule, names) in comments.items()
        if rule not in ("cause", "fmt")
    }
