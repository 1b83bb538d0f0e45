"""Runs a few lines of Python through the worker, in place of the tracer's session."""

import json
import sys
import tempfile
import textwrap
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from shapelint.errors import UserError
from shapelint.worker import Job, Tier, best_tier, keeping_warm, run_guarded

SESSION = Path(__file__).parent / "samples" / "session"


@pytest.fixture(autouse=True)
def temporary_folder(monkeypatch, tmp_path_factory, no_warm_tracers):
    """A home and a temporary folder of the test's own. The second is short, to hold sockets."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.getbasetemp() / "cache"))
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("TMPDIR", folder)
        monkeypatch.setattr(tempfile, "tempdir", folder)
        yield Path(folder)


@pytest.fixture
def use_tier(monkeypatch):
    def use(tier):
        monkeypatch.setenv("SHAPELINT_GUARD", tier)
        try:
            return best_tier()
        except UserError as error:
            pytest.skip(str(error))

    return use


@pytest.fixture(params=list(Tier))
def tier(request, use_tier):
    return use_tier(request.param)


@pytest.fixture(params=[Tier.NAMESPACES, Tier.LANDLOCK])
def kernel_tier(request, use_tier):
    return use_tier(request.param)


@pytest.fixture
def make_job(project):
    def make(code, root=None, **changes):
        root = root or project({})
        request = {"code": textwrap.dedent(code)}
        env = {"PYTHONPATH": str(SESSION), "JAX_PLATFORMS": "cpu"}
        job = Job(Path(sys.executable), root, root, request, env, 120, 4 << 30, 1 << 30)
        return replace(job, **changes)

    return make


def pytest_collection_modifyitems(items):
    """The audit tier is always cold."""

    def is_repeat(item):
        given = getattr(item, "callspec", None)
        return given and (given.params.get("tier"), given.params.get("reported")) == (
            "audit",
            "warm",
        )

    items[:] = [item for item in items if not is_repeat(item)]


@pytest.fixture(params=["cold", "warm"])
def reported(request, make_job):
    """What guarded code, which must end well, passed to `report`.

    When warm, it is the second run of its tracer, so the guard's overlays have been replaced.
    """

    def run(code, root=None, **changes):
        job = make_job(code, root, **changes)
        with ExitStack() as warmth:
            if request.param == "warm":
                warmth.enter_context(keeping_warm())
                run_guarded(replace(job, request={"code": ""}))
            outcome = run_guarded(job)
        assert (outcome.ended, outcome.status) == ("exit", 0), outcome.output
        return json.loads(outcome.record)

    return run


@pytest.fixture
def leftovers(temporary_folder):
    """The scratch folders of this test, and the processes that inherited its environment."""

    def is_ours(process):
        try:
            return process.environ().get("TMPDIR", "").startswith(str(temporary_folder))
        except psutil.Error:
            return False

    return lambda: [*temporary_folder.iterdir(), *filter(is_ours, psutil.process_iter())]


@pytest.fixture
def soon():
    def wait(condition):
        deadline = time.monotonic() + 30
        while not condition() and time.monotonic() < deadline:
            time.sleep(0.05)
        return condition()

    return wait
