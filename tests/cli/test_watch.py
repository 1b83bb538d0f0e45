"""`--watch`, as a process of its own."""

import os
import queue
import signal
import subprocess
import sys
import threading

import pytest

from tracing import PATIENT

NO_COMPACT = """
import flax.linen as nn

class Net(nn.Module):
    def __call__(self, x):
        return nn.Dense(3)(x)
"""
# It imports JAX for discovery to see, but never comes to it: that keeps these tests quick.
SCRIPT = """
import json, time
import {own}

def unused():
    import jax

if __name__ == "__main__":
    settings = json.load(open("{own}.json"))
    time.sleep(settings["sleep"])
    [0, 1][{own}.INDEX]
"""
DECLARED = "".join(f'[[tool.shapelint.entry]]\ncommand = "{n}.py"\n' for n in ("train", "tune"))


class Watching:
    def __init__(self, root, *arguments):
        self.root = root
        command = [sys.executable, "-m", "shapelint", "--watch", f"--python={sys.executable}"]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        self.process = subprocess.Popen([*command, *arguments], cwd=root, **pipes)
        self._lines = queue.SimpleQueue()
        threading.Thread(target=lambda: [*map(self._lines.put, self.process.stdout)]).start()

    def until(self, words="Watching for changes"):
        text = ""
        while words not in text:
            text += self._lines.get(timeout=PATIENT)
        return text

    def save(self, name, text):
        """As editors do it."""
        (self.root / "draft").write_text(text)
        os.replace(self.root / "draft", self.root / name)


@pytest.fixture
def watch(project):
    started = []

    def start(files, *arguments):
        started.append(Watching(project(files), *arguments))
        return started[-1]

    yield start
    for each in started:
        each.process.send_signal(signal.SIGINT)
        assert each.process.wait(PATIENT) == 130


def test_saves_new_files_and_bad_configuration_without_a_trace(watch):
    watching = watch({"net.py": "import flax"}, "--no-trace", "--format=concise")
    assert "created-outside-compact" not in watching.until()
    watching.save("net.py", NO_COMPACT)
    report = watching.until()
    assert "net.py changed" in report and "net.py:6:16: error[created-outside-compact]" in report
    watching.save("pyproject.toml", "[tool.shapelint]\nselekt = []")
    assert "selekt" in watching.until()
    watching.save("pyproject.toml", "")
    assert "Found 1 error in 1 file" in watching.until()
    watching.save("né w.py", NO_COMPACT)
    assert "Found 2 errors in 2 files" in watching.until()
    (watching.root / "net.py").unlink()
    assert "Found 1 error in 1 file" in watching.until()


def test_only_what_a_save_can_affect_is_traced_and_an_outdated_trace_is_cancelled(watch):
    files = {"pyproject.toml": DECLARED}
    for script, own in (("train", "one"), ("tune", "other")):
        files |= {f"{script}.py": SCRIPT.format(own=own), f"{own}.py": "INDEX = 0"}
        files[f"{own}.json"] = '{"sleep": 0}'
    watching = watch(files, "--no-cache", f"--timeout={PATIENT * 12}")
    assert "(cached)" not in watching.until()
    watching.save("one.py", "INDEX = 2")
    report = watching.until()
    assert "IndexError" in report and "tune.py (cached)" in report
    assert "train.py (cached)" not in report

    watching.save("one.json", '{"sleep": 9000}')
    watching.until("one.json changed")
    watching.save("one.py", "INDEX = 1")
    watching.save("one.json", '{"sleep": 0}')
    report = watching.until()
    assert "IndexError" not in report and report.count("No findings") == 1
    assert not (watching.root / ".shapelint_cache").exists()


@pytest.mark.parametrize("option", ["--fix", "--diff", "--update-snapshot"])
def test_it_changes_no_file(shapelint, tmp_path, option):
    ran = shapelint(tmp_path, "--watch", option)
    assert ran.status == 2 and option in ran.err
