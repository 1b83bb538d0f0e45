import json
import shutil
import subprocess
import sys
from contextlib import chdir
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest

from shapelint.cli import main
from tracing import without_experiments

CASES = Path(__file__).resolve().parent.parent / "cases"


@dataclass
class Case:
    root: Path
    label: dict

    def check(self, *arguments, command=None, env=None):
        """The exit status and the JSON report. The last argument is the script.

        Without a `command` that starts shapelint, it runs in this process.
        """
        report = self.root.parent / "report.json"
        options = ("--format", "json", "--output", str(report), "--timeout", "900")
        words = [*arguments[:-1], *options, "--python", sys.executable, arguments[-1]]
        if command:
            status = subprocess.run([*command, *words], cwd=self.root, env=env).returncode
        else:
            with chdir(self.root), without_experiments(), pytest.raises(SystemExit) as exited:
                main(words)
            status = exited.value.code
        return status, json.loads(report.read_text())

    def names_the_cause(self, finding):
        labels = (finding["primary"], *finding["causes"])
        return any(f"{label['path']}:{label['line']}" in self.label["cause"] for label in labels)

    def contents(self):
        paths = (path for path in self.root.rglob("*") if ".shapelint_cache" not in path.parts)
        return {path: path.is_file() and path.read_bytes() for path in paths}


@pytest.fixture(scope="module")
def case(tmp_path_factory, warm):
    """A copy of one twin of a labelled case, with its checkpoint written."""

    @cache
    def checkpoints(name):
        folder = tmp_path_factory.mktemp("prepared")
        if (prepare := CASES / name / "prepare.py").exists():
            status, output = warm.run(sys.executable, [str(prepare)], folder)
            assert status == 0, output
        return folder

    def copy(name, twin="bug"):
        root = tmp_path_factory.mktemp(twin).resolve() / "project"
        for part in (CASES / name / twin, checkpoints(name)):
            shutil.copytree(part, root, dirs_exist_ok=True)
        return Case(root, json.loads((CASES / name / "case.json").read_text()))

    return copy
