"""Programs whose libraries are a few lines each, so that a tracer starts in no time."""

import textwrap
import time

import pytest

from shapelint.engine.trace_attempts import TraceRunner
from shapelint.errors import UserError
from shapelint.results import Chosen, Entry, TraceSettings
from shapelint.worker import Tier, best_tier, keeping_warm
from tracing import PATIENT

LOADING = "loading"  # what each library prints when it is really imported


class Bench:
    def __init__(self, project, packages, monkeypatch):
        self.root = project({})
        self.packages = packages
        self._project = project
        self._monkeypatch = monkeypatch

    def install(self, files):
        for name, code in files.items():
            path = self.packages / name
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"print('{LOADING}')\n{textwrap.dedent(code)}\n")
        time.sleep(0.05)  # a file that changes while it is read is never trusted

    def trace(self, files, cancel=None, **settings):
        self._project(files if isinstance(files, dict) else {"main.py": files})
        root = str(self.root)
        entry = Entry(root=root, cwd=root, command=("main.py",), chosen=Chosen.NAMED)
        settings = TraceSettings(**{"timeout": PATIENT, "stand_ins": False, **settings})
        return TraceRunner(entry, settings, cancel).dry()

    def cold(self, files):
        with self._monkeypatch.context() as patch:
            patch.setenv("SHAPELINT_WARM", "0")
            return self.trace(files)

    def warm_up(self, files):
        """The first trace shows what to import, and the second has it imported."""
        return [self.trace(files) for _ in range(3)][-1]

    @staticmethod
    def is_warm(attempt):
        return LOADING not in attempt.outcome.output

    @staticmethod
    def verdict(attempt):
        lines = [line for line in attempt.outcome.output.splitlines() if line.startswith("=")]
        return lines, attempt.crash and attempt.crash.headline


@pytest.fixture
def bench(project, tmp_path, monkeypatch, no_warm_tracers):
    if best_tier() is Tier.AUDIT:
        pytest.skip("only a kernel's guard has warm tracers")
    packages = tmp_path / "site-packages"
    packages.mkdir()
    monkeypatch.setenv("PYTHONPATH", str(packages))
    with keeping_warm():
        yield Bench(project, packages, monkeypatch)


@pytest.fixture(params=[Tier.NAMESPACES, Tier.LANDLOCK])
def tier(request, monkeypatch):
    monkeypatch.setenv("SHAPELINT_GUARD", request.param)
    try:
        return best_tier()
    except UserError as error:
        pytest.skip(str(error))
