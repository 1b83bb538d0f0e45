"""`make quick`: runs the tests nearest to what differs from a revision, and names the rest.

Nearly every test goes through the engine, so imports would select them all. A table says instead
which tests are about which code. Only `make test` proves a change.
"""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from interpreters import ENVIRONMENTS

ROOT = Path(__file__).resolve().parent.parent
PAGES = "pages/test_pages.py"
INDEX = f"{PAGES}::test_the_docs_list_each_rule_as_its_page_has_it"
EXAMPLES = ("test_the_faulty_example_has_the_fault", "test_the_fixed_example_is_clean")
RULES = "rules/shapelint_rules/"
# By the start of a path, the tests under `tests/`. The longest start that fits counts.
NEAREST = {
    RULES: PAGES,
    f"{RULES}causes/": "causes tracer/test_causes.py",
    f"{RULES}checkpoint/": "checkpoint_rules/test_loads.py",
    f"{RULES}device/": "device/test_versions.py",
    f"{RULES}params/": "tracer/test_causes.py",
    f"{RULES}program/": "tracer/test_programs.py",
    f"{RULES}scope/": "scope_rules/test_programs.py scope_rules/test_projects.py",
    f"{RULES}shape/": "tracer/test_causes.py",
    f"{RULES}silent/": "silent_rules training",
    "shapelint/": "cli engine",
    "shapelint/api.py": "api",
    "shapelint/checkpoint/": "checkpoint checkpoint_rules",
    "shapelint/checkpoint/conversion/": "conversion",
    "shapelint/checkpoint/porting/": "conversion/test_ports.py",
    "shapelint/checkpoint/snapshot": "snapshots",
    "shapelint/engine/snapshot": "snapshots",
    "shapelint/checkpoint/writers/": "conversion/test_native.py",
    "shapelint/cli/convert.py": "conversion/test_command.py",
    "shapelint/cli/": "cli checkpoint/test_command.py",
    "shapelint/engine/": "engine cli",
    "shapelint/engine/endings.py": "endings",
    "shapelint/engine/excuses.py": "endings",
    "shapelint/engine/experiments.py": "causes/test_experiments.py",
    "shapelint/engine/saves.py": "cli/test_watch.py",
    "shapelint/engine/secrets.py": "engine/test_secrets.py cli/test_secrets.py",
    "shapelint/engine/trac": "engine tracer/test_programs.py cli/test_tracing.py",
    "shapelint/engine/trace_cache.py": "trace_cache",
    "shapelint/engine/trace_device.py": "device",
    "shapelint/engine/trace_loops.py": "loops",
    "shapelint/graph/": "tracer silent_rules",
    "shapelint/graph/loads/": "checkpoint_rules",
    "shapelint/graph/step/": "training",
    "shapelint/graph/variables/": "causes tracer/test_causes.py",
    "shapelint/plugin": "scope_rules silent_rules tracer/test_causes.py",
    "shapelint/report/": "report",
    "shapelint/server/": "server",
    "shapelint/source/": "source scope_rules",
    "shapelint/tracer/": "tracer silent_rules libraries api",
    "shapelint/tracer/devices/": "device",
    "shapelint/tracer/dry_run/": "endings tracer/test_programs.py",
    "shapelint/tracer/endings/": "endings",
    "shapelint/tracer/guard/": "worker",
    "shapelint/tracer/loads/": "checkpoint_rules",
    "shapelint/tracer/loops/": "loops",
    "shapelint/tracer/dry_run/reads.py": "trace_cache",
    "shapelint/tracer/stand_ins/": "stand_ins",
    "shapelint/tracer/stand_ins/adapters/": "adapters",
    "shapelint/tracer/steps/": "training",
    "shapelint/tracer/warm/": "warm_tracer",
    "shapelint/worker/": "worker",
    "shapelint/worker/warm/": "warm_tracer",
    "action.yml": "cli/test_recipes.py",
    ".pre-commit-hooks.yaml": "cli/test_recipes.py",
    "docs/ci.md": "cli/test_recipes.py",
    "docs/rules.md": INDEX,
    "docs/writing-rules.md": "scope_rules/test_own_rule.py",
    "editors/": "editors",
    "pyproject.toml": "end_to_end/test_wheel.py",
    "tests/affected.py": "quick",
    "tests/cases/": "end_to_end/test_origins.py causes/test_labelled_cases.py",
    "benchmarks/cases/": "causes/test_labelled_cases.py",
}


def changed_files(base, root=ROOT):
    """Edited, staged, removed or new since `base`."""
    commands = (
        ["diff", "-z", "--name-only", "--no-renames", base, "--"],
        ["ls-files", "-z", "--others", "--exclude-standard"],
    )
    names = "".join(subprocess.check_output(["git", *c], cwd=root, text=True) for c in commands)
    return sorted(filter(None, names.split("\0")))


def nearest_tests(path):
    """Folders, files and single tests, from `tests/`."""
    file, parts = ROOT / path, path.split("/")
    start = max(filter(path.startswith, NEAREST), key=len, default=None)
    if start is None and parts[0] == "tests":
        if file.name.startswith("test_") and "samples" not in parts:
            return {path.removeprefix("tests/")}
        if len(parts) > 2:
            return {parts[1]}
        # A module that tests share.
        uses = re.compile(rf"^(from|import) {re.escape(file.stem)}\b", re.M)
        users = [each for each in ROOT.glob("tests/*/*.py") if uses.search(each.read_text("utf-8"))]
        return {"."} if file.name == "conftest.py" else {each.parent.name for each in users}
    tests = set(NEAREST[start].split()) if start else set()
    if path.startswith(RULES):
        source = file.read_text("utf-8") if file.suffix == ".py" and file.exists() else ""
        for name in re.findall(r'\bRule\(\s*"([\w-]+)"', source):
            tests |= {f"{PAGES}::{example}[{name}]" for example in EXAMPLES}
        tests.add(INDEX)
    return tests


def selection(paths):
    """Without what is gone or has no tests, and what another choice already holds."""
    tests = {test for path in paths for test in nearest_tests(path)}
    if "." in tests:
        return ["."]
    holders = tuple(test + joint for test in tests for joint in ("/", "::"))
    return sorted(test for test in tests if _has_tests(test) and not test.startswith(holders))


def _has_tests(choice):
    path = ROOT / "tests" / choice.partition("::")[0]
    return path.is_file() or any(path.glob("test_*.py"))


class OwnInterpreterOnly:
    """A pytest plugin. Only the tracer and the worker run in the user's interpreter."""

    def pytest_collection_modifyitems(self, config, items):
        def uses_another(item):
            values = item.callspec.params.values() if hasattr(item, "callspec") else ()
            return any(str(ENVIRONMENTS) in str(value) for value in values)

        config.hook.pytest_deselected(items=list(filter(uses_another, items)))
        items[:] = [item for item in items if not uses_another(item)]


def main(base="HEAD"):
    paths = changed_files(base)
    chosen = selection(paths)
    every_python = any(p.startswith(("shapelint/tracer/", "shapelint/worker/")) for p in paths)
    arguments = [str(ROOT / "tests" / test) for test in chosen]
    plugins = [] if every_python else [OwnInterpreterOnly()]
    status = pytest.main(["-q", *arguments], plugins) if chosen else 0

    folders = sorted({file.parent.name for file in ROOT.glob("tests/*/test_*.py")} - set(chosen))
    begun = {test.partition("/")[0] for test in chosen}
    left = [] if "." in chosen else [f"the rest of {f}" if f in begun else f for f in folders]
    left += [] if every_python else ["other versions of Python and JAX"]
    print(f"Files that differ from {base}: {len(paths)}")
    if unmapped := [path for path in paths if not selection([path])]:
        print(f"No test is near: {', '.join(unmapped)}")
    print(f"Left to `make test`: {', '.join(left) or 'nothing'}")
    return status


if __name__ == "__main__":
    try:
        sys.exit(main(*sys.argv[1:]))
    except subprocess.CalledProcessError as error:  # git has said why
        sys.exit(error.returncode)
