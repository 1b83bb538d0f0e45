"""Fixtures that every test folder shares."""

import signal
import textwrap

import pytest

from shapelint.worker import keeping_warm
from warm import WarmInterpreters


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
        # With PYTEST_CURRENT_TEST, each test would have an environment of its own.
        patch.setattr("_pytest.runner._update_current_test_var", lambda *_: None)
        yield


@pytest.fixture
def no_warm_tracers(monkeypatch):
    """Traces are cold, unless the test or a command that it runs keeps tracers of its own."""
    monkeypatch.setattr("shapelint.worker.warm.pool._pools", [])
