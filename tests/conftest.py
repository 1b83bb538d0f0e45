"""Fixtures that every test folder shares."""

import json
import signal
import sys
import textwrap
from dataclasses import dataclass

import pytest

from shapelint.cli import main
from shapelint.worker import keeping_warm
from warm import QUICK_XLA, WarmInterpreters


def pytest_configure():
    """With PYTEST_CURRENT_TEST set, no two tests could share a warm tracer."""
    sys.modules["_pytest.runner"]._update_current_test_var = lambda *_: None


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A shell's background jobs start with SIGINT ignored, and so would all that tests start."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def project(tmp_path):
    """Write `{relative path: text or bytes}` into a new project folder, and return the folder."""

    def write(files):
        root = tmp_path.resolve() / "project"
        root.mkdir(exist_ok=True)
        for name, content in files.items():
            path = root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                content = textwrap.dedent(content).lstrip("\n").encode()
            path.write_bytes(content)
        return root

    return write


@pytest.fixture(scope="session")
def warm():
    """For real runs: see `warm.py`."""
    with WarmInterpreters() as interpreters:
        yield interpreters


@pytest.fixture(scope="session", autouse=True)
def warm_tracers():
    """All dry traces made in this process share warm tracers, as those of `--watch` do."""
    with keeping_warm(max_idle=6), pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAX_DISABLE_MOST_OPTIMIZATIONS", "1")  # for real runs
        patch.setenv("SHAPELINT_DEBUG", "1")  # a fault of the tracer's own fails the test
        yield


@pytest.fixture(scope="session", autouse=True)
def quick_compiler():
    """For the tests that compute with JAX in this process. It reads its flags once."""
    if jax := sys.modules.get("jax"):  # a test module has imported it
        jax.config.update("jax_disable_most_optimizations", True)
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("XLA_FLAGS", QUICK_XLA)
            jax.jit(abs)(1)


@pytest.fixture
def no_warm_tracers(monkeypatch):
    """Traces are cold, unless the test or a command that it runs keeps tracers of its own."""
    monkeypatch.setattr("shapelint.worker.warm.pool._pools", [])


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def places(self):
        return [
            f"{each['primary']['path']}:{each['primary']['line']}" for each in self.json["findings"]
        ]


@pytest.fixture
def shapelint(capfd, monkeypatch):
    """Run the command in this process, from a folder."""
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX", "GITHUB_STEP_SUMMARY", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)

    def run(folder, *arguments):
        monkeypatch.chdir(folder)
        with pytest.raises(SystemExit) as exited:
            main([str(argument) for argument in arguments])
        return Ran(exited.value.code, *capfd.readouterr())

    return run
