"""Scores shapelint on the labelled cases, beside the plain traceback and two peers.

    python benchmarks/accuracy.py [--tool NAME]... [--cases FOLDER] [FAMILY or part of a name]...

docs/benchmarks.md defines the figures. The peers are installed on first use, into .envs/peers.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

CHECKOUT = Path(__file__).resolve().parent.parent
PEERS = ("jaxtyc==0.7.2", "pyrefly==1.4.0")
PYREFLY_STUBS = ("jax-pyrefly-stubs", "pyrefly-numpy-stubs", "pyrefly-shape-extensions")
FIGURES = ("found", "cause", "first", "single", "clean", "untouched")


class Verdict(NamedTuple):
    status: int
    findings: list[list[str]]  # for each error or warning, the `file:line` of each label, in order


def run(root: Path, *command: str | Path) -> subprocess.CompletedProcess[str]:
    env = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
    return subprocess.run(
        command, cwd=root, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True
    )


def place(root: Path, path: str, line: int | str) -> str:
    return f"{os.path.relpath(root / path, root)}:{line}"


def shapelint(command: str, *arguments: str) -> Callable[[Path], Verdict]:
    def judge(root: Path) -> Verdict:
        report = root.parent / "report.json"
        options = ("--python", sys.executable, "--format", "json", "--output", report)
        done = run(root, sys.executable, "-m", "shapelint", command, *options, *arguments)
        findings = json.loads(report.read_text())["findings"] if report.exists() else []
        labels = [(f["primary"], *f["causes"]) for f in findings if f["severity"] != "note"]
        lines = [[place(root, each["path"], each["line"]) for each in shown] for shown in labels]
        return Verdict(done.returncode, lines)

    return judge


def traceback(root: Path) -> Verdict:
    """Generous: any frame of the program's counts. The innermost comes first."""
    done = run(root, sys.executable, "main.py")
    frames = re.findall(r'File "(.+?)", line (\d+)', done.stderr)
    lines = [place(root, *frame) for frame in frames[::-1] if Path(frame[0]).is_relative_to(root)]
    return Verdict(done.returncode, [lines] if done.returncode else [])


@cache
def peers() -> Path:
    """An environment that adds the peers to the packages of this one."""
    folder = CHECKOUT / ".envs/peers"
    if not (folder / "bin/pyrefly").exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", folder], check=True)
        [packages] = folder.glob("lib/*/site-packages")
        own = (path for path in sys.path if path.endswith("site-packages"))
        (packages / "development.pth").write_text("\n".join(own))
        install = [folder / "bin/python", "-m", "pip", "install", "--quiet"]
        # The stubs are written for Python 3.12, but only Pyrefly reads them.
        only_read = ["--no-deps", "--ignore-requires-python", "--target", folder / "stubs"]
        stubs = [f"{name}==1.4.0" for name in PYREFLY_STUBS]
        subprocess.run([*install, *only_read, *stubs], check=True)
        subprocess.run([*install, *PEERS], check=True)
    return folder / "bin"


def jaxtyc(root: Path) -> Verdict:
    files = sorted(root.rglob("*.py"))
    done = run(root, peers() / "jaxtyc", "check", "--format", "concise", *files)
    errors = re.findall(r"^(\S+?\.py):(\d+):\d+: (?:error|warning)", done.stdout, re.M)
    return Verdict(done.returncode, [[place(root, *error)] for error in errors])


def pyrefly(root: Path) -> Verdict:
    options = ("--python-interpreter-path", sys.executable, "--output-format", "json")
    shapes = ("--python-version", "3.13", "--site-package-path", peers().parent / "stubs")
    done = run(root, peers() / "pyrefly", "check", "--preset", "default", *options, *shapes, ".")
    errors = [e for e in json.loads(done.stdout)["errors"] if e["severity"] == "error"]
    return Verdict(done.returncode, [[place(root, e["path"], e["line"])] for e in errors])


TOOLS = {
    "check": shapelint("check", "--require-trace", "."),
    "run": shapelint("run", "--strict", "main.py"),
    "source": shapelint("check", "--no-trace", "."),
    "traceback": traceback,
    "jaxtyc": jaxtyc,
    "pyrefly": pyrefly,
}
RUNS_FOR_REAL = ("run", "traceback")


def contents(root: Path) -> dict[Path, bytes]:
    files = filter(Path.is_file, root.rglob("*"))
    return {file: file.read_bytes() for file in files if ".shapelint_cache" not in file.parts}


@contextmanager
def prepared(twin: Path, *, with_files: bool = True) -> Iterator[Path]:
    """A copy, with the checkpoints that its case writes."""
    with tempfile.TemporaryDirectory() as scratch:
        root = shutil.copytree(twin, Path(scratch).resolve() / "project")
        prepare = twin.parent / "prepare.py"
        if prepare.exists() and with_files:
            run(root, sys.executable, prepare).check_returncode()
        yield root


def judge_twin(tool: str, twin: Path) -> tuple[Verdict, bool]:
    """The verdict on a copy, and whether the copy is as it was."""
    with prepared(twin, with_files=tool not in ("source", "pyrefly")) as root:
        before = contents(root)
        return TOOLS[tool](root), contents(root) == before


def score(tool: str, case: Path) -> dict[str, Any]:
    label = json.loads((case / "case.json").read_text())
    fixed, untouched = judge_twin(tool, case / "fixed")
    may_stop = label["kind"] == "value-dependent" and tool == "check"
    row = {"case": case.name, "family": label["family"], "fixed": fixed}
    row["clean"] = fixed.status in (0, 2 * may_stop) and not fixed.findings
    if label["outcome"] != "clean":
        bug, also_untouched = judge_twin(tool, case / "bug")
        untouched &= also_untouched
        causes = set(label["cause"])
        hit = next((lines for lines in bug.findings if {*lines} & {label["symptom"], *causes}), [])
        row |= {"bug": bug, "found": bool(hit) and bug.status == 1}
        if row["found"]:
            row["single"] = len(bug.findings) == 1
        if label["symptom"] not in causes:
            row["cause"] = row["found"] and not causes.isdisjoint(hit)
            row["first"] = row["found"] and not causes.isdisjoint(hit[:2])
    return row if tool in RUNS_FOR_REAL else {**row, "untouched": untouched}


def tally(rows: list[dict[str, Any]]) -> str:
    marks = {figure: [row[figure] for row in rows if figure in row] for figure in FIGURES}
    return ", ".join(f"{figure} {sum(each)}/{len(each)}" for figure, each in marks.items() if each)


def chosen(case: Path, terms: list[str]) -> bool:
    family = json.loads((case / "case.json").read_text())["family"]
    return not terms or any(term == family or term in case.name for term in terms)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*")
    parser.add_argument("--tool", action="append", choices=TOOLS)
    parser.add_argument("--cases", type=Path, default=CHECKOUT / "tests/cases")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--misses", action="store_true", help="list each case that misses a figure")
    args = parser.parse_args()
    folders = sorted(label.parent for label in args.cases.resolve().glob("*/case.json"))
    cases = [case for case in folders if chosen(case, args.only)]
    for tool in args.tool or TOOLS:
        if tool in ("jaxtyc", "pyrefly"):
            peers()
        with ThreadPoolExecutor(args.jobs) as pool:
            rows = list(pool.map(partial(score, tool), cases))
        print(f"{tool}: {tally(rows)}")
        for family in sorted({row["family"] for row in rows}):
            print(f"  {family}: {tally([row for row in rows if row['family'] == family])}")
        for row in rows if args.misses else ():
            if missed := [figure for figure in FIGURES if row.get(figure) is False]:
                print(f"  {row['case']}: not {', '.join(missed)}: {row.get('bug')}, {row['fixed']}")
        sys.stdout.flush()


if __name__ == "__main__":
    main()
