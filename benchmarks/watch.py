"""The warm tracer: the time from a save to its report, 200 saves in a row, and warm against cold.

    python benchmarks/watch.py [MEASURE...] [--project FOLDER] [--cases FOLDER...]

The measures are save, endurance and same. `vscode.py` times a save in the editor.
"""

import argparse
import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil
from accuracy import prepared

from shapelint.engine.checking import check_paths
from shapelint.engine.workspace import Options
from shapelint.report import json_report
from shapelint.report.view import View
from shapelint.worker import keeping_warm

ROOT = Path(__file__).resolve().parent.parent
CHECK = (sys.executable, "-m", "shapelint", f"--python={sys.executable}")
ROUNDS = 7
SAVES = 200
TARGET = 1 / 3


def cold_check(folder):
    """The wall time of a check with no cache, as a user would run it."""
    start = time.perf_counter()
    ran = subprocess.run([*CHECK, "--no-cache"], cwd=folder, capture_output=True)
    assert ran.returncode == 1, ran
    return time.perf_counter() - start


def show(what, saves, colds):
    save, cold = statistics.median(saves), statistics.median(colds)
    verdict = "ok" if save / cold <= TARGET else "MISSED"
    print(f"{what}: {save:.2f} / {cold:.2f} s = {save / cold:.3f}, at most {TARGET:.3f}: {verdict}")


@contextmanager
def copy_of(project):
    with tempfile.TemporaryDirectory() as folder:
        yield shutil.copytree(project, Path(folder).resolve() / "project")


@contextmanager
def watching(folder, **environment):
    """Yields the process, and a function that saves a file and times the report."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    file = folder / "envs.py"
    text = file.read_text()

    def read_report():
        report = ""
        while "Found 1 error" not in report:
            report += process.stdout.readline() or sys.exit(report)
        assert "(cached)" not in report, report

    def save():
        start = time.perf_counter()
        file.write_text(f"{text}# saved at {start}\n")
        read_report()
        return time.perf_counter() - start

    env = os.environ | environment
    with subprocess.Popen([*CHECK, "--watch"], cwd=folder, env=env, **pipes) as process:
        try:
            read_report()
            yield psutil.Process(process.pid), save
        finally:
            process.send_signal(signal.SIGTERM)


def measure_save(options):
    with copy_of(options.project) as folder, watching(folder) as (_, save):
        colds, saves = zip(*[(cold_check(folder), save()) for _ in range(ROUNDS)], strict=True)
    show("from a save to its report, against a cold check", saves, colds)


def measure_endurance(options):
    def census():
        time.sleep(0.5)
        family = [process, *process.children(recursive=True)]
        sizes = [each.memory_info() for each in family]
        megabytes = sum(each.rss - each.shared for each in sizes) / 1e6  # without mapped files
        files = sum(each.num_fds() for each in family)
        counts = f"{len(family)} processes, {files} open files, {len(os.listdir(scratch))} folders"
        print(f"after {count:3} saves: {megabytes:.0f} MB, {counts}", flush=True)
        return family

    with tempfile.TemporaryDirectory() as scratch, copy_of(options.project) as folder:
        with watching(folder, TMPDIR=scratch) as (process, save):
            for count in range(1, SAVES + 1):
                save()
                if count in (10, SAVES // 4, SAVES // 2, SAVES):
                    family = census()
        _, alive = psutil.wait_procs(family, 10)
        print(f"after the end: {len(alive)} processes, {len(os.listdir(scratch))} folders")


def measure_same(options):
    """All cases share their warm tracers, which is the hardest use of them.

    How many edits are tried depends on the time that each takes, so fixes are left out, and so is
    the order of the labels, which a tried edit may change.
    """

    def verdict(report, folder):
        report = json.loads(report.replace(f"{folder}/", ""))  # as from that working folder
        findings = [
            (each["rule"], each["message"], each["primary"], sorted(map(str, each["causes"])))
            for each in report["findings"]
        ]
        return findings, [(each["status"], each.get("stop")) for each in report["entries"]]

    def cold(folder):
        command = [*CHECK, "--no-cache", "--format=json", "--timeout=600"]
        env = os.environ | {"SHAPELINT_WARM": "0"}
        ran = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        return verdict(ran.stdout, folder)

    def warm(folder):
        settings = Options(python=sys.executable, cache=False, timeout=600)
        report = check_paths([folder], folder, settings)
        return verdict(json_report.render(report, View(folder)), folder)

    def is_same(twin):
        with prepared(twin) as folder:
            answers = warm(folder), cold(folder)
        if answers[0] != answers[1]:
            print(f"{twin} differs:", *answers, sep="\n  ", flush=True)
        return answers[0] == answers[1]

    cases = [
        case.parent.resolve() for folder in options.cases for case in folder.glob("*/case.json")
    ]
    twins = sorted(twin for case in cases for twin in case.iterdir() if twin.is_dir())
    with keeping_warm(), ThreadPoolExecutor(options.jobs) as pool:
        same = list(pool.map(is_same, twins))
    print(f"warm and cold give the same findings on {sum(same)} of {len(same)} programs")


MEASURES = {"save": measure_save, "endurance": measure_endurance, "same": measure_same}

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("measures", nargs="*", metavar="MEASURE")
    parser.add_argument("--project", type=Path, default=ROOT / "examples/stray_axis")
    folders = [ROOT / "tests/cases", ROOT / "benchmarks/cases"]
    parser.add_argument("--cases", type=Path, nargs="+", default=folders)
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    given = parser.parse_args()
    for name in given.measures or MEASURES:
        MEASURES[name](given)
