"""What a trace costs, as ratios of CPU time, each beside its target.

Run it with the development environment's Python: `speed.py [MEASURE...]`, by default all of
late, real, llama, cached, run and layers. The first `llama` installs transformers into `.envs/`.
"""

import compileall
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

import shapelint
import shapelint_rules

PROGRAMS = Path(__file__).resolve().parent / "programs"
LLAMA_ENVIRONMENT = PROGRAMS.parent.parent / ".envs" / "llama"
LLAMA_PACKAGES = ("jax==0.10.2", "flax==0.12.8", "optax==0.2.9", "transformers==4.57.1")
SHAPELINT = (sys.executable, "-m", "shapelint")
FOLDER = tempfile.TemporaryDirectory()
LAYERS = 6
ROUNDS = 60
REPEATS = 3


class Cost(NamedTuple):
    seconds: float  # of the whole process tree
    megabytes: float  # the peak of its largest process
    output: str


@cache
def project(program):
    folder = Path(FOLDER.name, program)
    folder.mkdir()
    shutil.copy(PROGRAMS / f"{program}.py", folder / "main.py")
    return folder


def cost(program, *command):
    with subprocess.Popen(command, cwd=project(program), stdout=subprocess.PIPE) as process:
        output = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == 0 or command[:3] == SHAPELINT, command
    unit = 1e6 if sys.platform == "darwin" else 1e3
    return Cost(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / unit, output)


def check(program, *arguments, status="finished", cached=False):
    spent = cost(program, *SHAPELINT, arguments[0], "--format=json", *arguments[1:])
    [entry] = json.loads(spent.output)["entries"]
    assert (entry["status"], entry["cached"]) == (status, cached), spent.output
    return spent


def dry(program, *arguments, python=sys.executable, status="finished"):
    options = ("--dry", "--no-cache", "--timeout=900", f"--python={python}")
    return check(program, "run", *options, "main.py", *arguments, status=status)


def in_turn(*measures):
    """The median seconds of each. They take turns, so that all meet the same load."""
    rounds = [[measure().seconds for measure in measures] for _ in range(REPEATS)]
    return map(statistics.median, zip(*rounds, strict=True))


def show(what, first, second, target, unit="s"):
    ratio = first / second
    verdict = "ok" if ratio <= target else "MISSED"
    print(
        f"{what}: {first:.3g} / {second:.3g} {unit} = {ratio:.3f}, at most {target:.3g}: {verdict}"
    )


def late():
    flags = ("--steps=1000000", "--eval-every=50000", "--channels-first")
    both = in_turn(lambda: dry("resnet", *flags, status="fault"), lambda: dry("resnet"))
    show("a fault at step 50,000 against 5 steps", *both, 1.5)


def real():
    both = in_turn(lambda: dry("resnet"), lambda: cost("resnet", sys.executable, "main.py"))
    show("resnet, dry against real", *both, 1 / 7)


def llama():
    python = LLAMA_ENVIRONMENT / "bin" / "python"
    if not list(LLAMA_ENVIRONMENT.glob("lib/*/site-packages/transformers")):
        subprocess.run([sys.executable, "-m", "venv", LLAMA_ENVIRONMENT], check=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *LLAMA_PACKAGES], check=True)
    both = in_turn(
        lambda: dry("llama", python=python), lambda: cost("llama", python, "main.py", "--bare")
    )
    show("llama, dry against make_jaxpr", *both, 1.35)


def cached():
    def cold():
        shutil.rmtree(project("resnet") / ".shapelint_cache", ignore_errors=True)
        time.sleep(0.1)  # a file written as the trace begins is not cached
        return check("resnet", "check")

    first, second = in_turn(cold, lambda: check("resnet", "check", cached=True))
    show("a second check against the first", second, first, 1 / 10)


def run():
    """The two programs take turns, so that both meet the same load on the machine."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    options = {"cwd": project("steady"), "bufsize": 0, **pipes}
    with (
        subprocess.Popen([*SHAPELINT, "run", "main.py"], **options) as traced,
        subprocess.Popen([sys.executable, "main.py"], **options) as plain,
    ):
        rounds = [(time_step(traced), time_step(plain)) for _ in range(ROUNDS + 1)][1:]
    step = statistics.median(second for _, second in rounds) * 1e3
    ratio = statistics.median(first / second for first, second in rounds)
    show("a steady step under `run` against alone", ratio * step, step, 1.03, "ms")


def time_step(process):
    process.stdin.write(b"\n")
    return float(process.stdout.readline())


def layers():
    few, many = dry("deep", str(LAYERS)), dry("deep", str(10 * LAYERS))
    show(f"{10 * LAYERS} layers against {LAYERS}, time", many.seconds, few.seconds, 12)
    show(f"{10 * LAYERS} layers against {LAYERS}, memory", many.megabytes, few.megabytes, 12, "MB")


def main():
    measures = {measure.__name__: measure for measure in (late, real, llama, cached, run, layers)}
    if not set(sys.argv[1:]) <= set(measures):
        sys.exit(__doc__)
    for package in (shapelint, shapelint_rules):  # as an install does
        compileall.compile_dir(package.__path__[0], quiet=2)
    least = dry("deep", "1").seconds  # fills the bytecode cache
    bare = cost("deep", sys.executable, "-c", "import jax").seconds
    assert least > bare, "the tracer's CPU time is lost, as when its parent is killed first"
    for name in sys.argv[1:] or measures:
        measures[name]()


if __name__ == "__main__":
    main()
