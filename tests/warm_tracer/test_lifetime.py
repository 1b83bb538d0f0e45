"""A warm tracer is guarded, keeps nothing of a trace, and ends with its parent."""

import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil
import pytest

LEAVES_THINGS = """
    import os, subprocess, sys, tempfile, einops
    places = "left", os.path.join(tempfile.gettempdir(), "left")
    print("=", [os.path.exists(each) for each in places], einops.USES, open("data.txt").read())
    for each in places:
        open(each, "w").close()
    einops.USES.append(1)
    subprocess.Popen(["sleep", "4711"], start_new_session=True)
"""


def test_nothing_outlasts_a_trace_and_a_save_is_seen(tier, bench):
    bench.install({"einops.py": "USES = []"})
    bench.warm_up({"main.py": LEAVES_THINGS, "data.txt": "old"})
    (bench.root / "new").write_text("new")
    (bench.root / "new").replace(bench.root / "data.txt")
    last = bench.trace({})
    assert bench.is_warm(last) and last.outcome.guard is tier
    assert bench.verdict(last) == (["= [False, False] [] new"], None)
    assert not [p for p in psutil.Process().children(recursive=True) if p.name() == "sleep"]
    assert {path.name for path in bench.root.iterdir()} == {"main.py", "data.txt"}


def test_its_imports_are_guarded_too(tier, bench, tmp_path):
    outside = tmp_path / "outside"
    bench.install({"einops.py": f"import os; os.system('touch {outside}')"})
    bench.warm_up("import einops")
    assert not outside.exists()


def test_it_outlives_a_cancelled_trace_and_one_at_its_limit(tier, bench):
    bench.install({"einops.py": ""})
    bench.warm_up("import einops")
    waits = "import einops, time\ntime.sleep(900)"
    cancel = threading.Event()
    threading.Timer(0.3, cancel.set).start()
    assert bench.trace(waits, cancel).outcome.ended == "cancelled"
    late = bench.trace(waits, timeout=1.5)
    assert (late.outcome.ended, late.graph.record.ending.how) == ("timeout", "interrupted")
    assert bench.is_warm(bench.trace("import einops"))


def test_a_program_that_ends_its_tracer_is_traced_cold(bench):
    program = "import os, signal; os.kill(os.getppid(), signal.SIGKILL); print('= on')"
    assert bench.verdict(bench.trace(program)) == bench.verdict(bench.cold(program))


PARENT = """
import sys
from shapelint.engine.trace_attempts import TraceRunner
from shapelint.results import Chosen, Entry, TraceSettings
from shapelint.worker import keeping_warm

entry = Entry(root=sys.argv[1], cwd=sys.argv[1], command=("main.py",), chosen=Chosen.NAMED)
with keeping_warm():
    print(TraceRunner(entry, TraceSettings(), None).dry().outcome.ended, flush=True)
    input()
"""


@pytest.mark.parametrize("ending", ["returns", "is killed"])
def test_it_ends_with_its_parent(tier, project, monkeypatch, ending):
    root = project({"main.py": ""})
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("TMPDIR", folder)
        with subprocess.Popen([sys.executable, "-c", PARENT, root], **pipes) as parent:
            assert parent.stdout.readline() == "exit\n"
            family = psutil.Process(parent.pid).children(recursive=True)
            assert len(family) >= 2
            if ending == "is killed":
                parent.kill()
            else:
                parent.communicate("\n")
        deadline = time.monotonic() + 60
        while any(map(is_alive, family)) and time.monotonic() < deadline:
            time.sleep(0.02)
        assert not any(map(is_alive, family))
        assert not list(Path(folder).iterdir())


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
