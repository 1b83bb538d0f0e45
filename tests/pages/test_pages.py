"""Both programs on each rule's page: what shapelint says of them, and what real JAX does."""

import hashlib
import inspect
import re
import runpy
import sys
from pathlib import Path

import pytest

from shapelint.engine.checking import check_paths
from shapelint.engine.workspace import Options
from shapelint.findings import Severity
from shapelint.registry import load_rules
from shapelint.results import Status
from shapelint.worker.interpreter import installed_versions
from tracing import trace, without_experiments

RULES = load_rules()
INSTALLED = sorted(installed_versions(Path(sys.executable)).items())
INDEX = Path(__file__).resolve().parents[2] / "docs/rules.md"
ERRORS_THAT_RAISE_NOTHING = {"breaks-checkpoints", "checkpoint-not-restored", "return-shape"}
WARNINGS_THAT_MAY_RAISE = {"compact-collision"}


def example(rule, heading):
    """The program, and the configuration that its first comments give."""
    page = inspect.cleandoc(rule.page)
    code = re.search(rf"^## {heading}\n+```python\n(.*?)^```", page, re.M | re.S)[1]
    return code, re.findall(r'^# ([a-z-]+ = ".*")$', code, re.M)


@pytest.fixture
def fails_for_real(warm, cache):
    """What JAX does with a program is no matter of our code, so it is kept for the next run."""

    def fails(script):
        if re.search(r"environ|config\.update", script.read_text()):
            return warm.run(sys.executable, [script.name], script.parent)[0] != 0
        try:  # here, where the examples share what JAX has compiled
            runpy.run_path(str(script), run_name="__main__")
        except Exception:
            return True
        return False

    def remembered(script):
        key = f"pages/{hashlib.sha256(f'{INSTALLED}{script.read_text()}'.encode()).hexdigest()}"
        if cache.get(key, None) is None:
            cache.set(key, fails(script))
        return cache.get(key, None)

    return remembered


@pytest.fixture
def checked(project, monkeypatch):
    def check(rule, heading):
        code, keys = example(rule, heading)
        settings = "\n".join(["[tool.shapelint]", "timeout = 900", *keys])
        root = project({"main.py": code, "pyproject.toml": settings})
        if snapshot := re.search(r"^## Snapshot\n+```json\n(.*?)^```", rule.page, re.M | re.S):
            (root / "shapelint-snapshot.json").write_text(snapshot[1])
        monkeypatch.chdir(root)
        with without_experiments():
            report = check_paths(
                [root / "main.py"], root, Options(python=sys.executable, cache=False)
            )
        return report, root / "main.py", bool(keys)

    return check


@pytest.mark.parametrize("name", RULES)
def test_the_faulty_example_has_the_fault(checked, fails_for_real, name):
    report, script, for_another_device = checked(RULES[name], "Faulty")
    [finding] = report.findings
    if RULES[finding.rule].family == "scope" != RULES[name].family:  # source shows this fault too
        [finding] = trace(script.parent, "main.py").findings
    assert finding.rule == name
    crashes = RULES[name].severity is Severity.ERROR or name in WARNINGS_THAT_MAY_RAISE
    crashes &= name not in ERRORS_THAT_RAISE_NOTHING
    assert fails_for_real(script) == (crashes and not for_another_device)


@pytest.mark.parametrize("name", RULES)
def test_the_fixed_example_is_clean(checked, fails_for_real, name):
    report, script, _ = checked(RULES[name], "Fixed")
    assert report.findings == ()
    needs_jax_to_run = RULES[name].family != "scope"
    assert all(entry.status is Status.FINISHED or not needs_jax_to_run for entry in report.entries)
    assert not fails_for_real(script)


def test_the_docs_list_each_rule_as_its_page_has_it():
    rows = re.findall(r"^\| \[`(.+?)`\]\((.+?)\) \| (\w+) \| (.*) \|$", INDEX.read_text(), re.M)
    listed = {name: (severity, summary) for name, _, severity, summary in rows}
    assert listed == {name: (rule.severity, rule.summary) for name, rule in RULES.items()}
    assert all(f'"{name}"' in (INDEX.parent / file).read_text() for name, file, _, _ in rows)
