"""Small programs, for real and dry: every crash is one error, and no correct program gets any."""

import re
from pathlib import Path

import pytest

from interpreters import NEWEST, OLDEST, needs
from shapelint.findings import Severity
from shapelint.results import Status
from tracing import lines_of, trace

SAMPLES = Path(__file__).parent / "samples"
IMPORTS = "import jax, jax.numpy as jnp, numpy as np\n"

on_each_jax = pytest.mark.parametrize(
    "python",
    [
        pytest.param(str(OLDEST), id="oldest", marks=needs(OLDEST)),
        pytest.param(str(NEWEST), id="newest", marks=needs(NEWEST)),
    ],
)


def programs(name):
    text = (SAMPLES / f"{name}.md").read_text()
    found = re.findall(r"^## (.+?)\n```python\n(.*?)^```", text, re.M | re.S)
    return [pytest.param(IMPORTS + code, id=title.replace(" ", "-")) for title, code in found]


@pytest.fixture
def root(project, python, code):
    if python == str(OLDEST) and "# not in the oldest" in code:
        pytest.skip("the oldest JAX lacks what this uses")
    return project({"main.py": code})


def errors_of(result):
    return [finding for finding in result.findings if finding.severity is Severity.ERROR]


@on_each_jax
@pytest.mark.parametrize("code", programs("crashes"))
def test_a_crash_is_one_error(root, warm, python, code):
    result = trace(root, "main.py", python=python)
    status, output = warm.run(python, ["main.py"], root)
    assert status or "Traceback" in output
    assert (result.status, result.stop, len(errors_of(result))) == (Status.FAULT, None, 1)
    lines = code.split("\n")
    assert any(lines[line - 1].endswith("# fails") for line in lines_of(errors_of(result)[0]))


@on_each_jax
@pytest.mark.parametrize("code", programs("correct"))
def test_a_correct_program_gets_no_error(root, warm, python, code):
    result = trace(root, "main.py", python=python)
    status, output = warm.run(python, ["main.py"], root)
    assert status == 0, output
    assert errors_of(result) == []
    assert result.stop is None or "# may stop" in code


@pytest.mark.parametrize("code", programs("lacks"))
def test_a_lack_is_a_stop_with_a_true_hint(project, code):
    result = trace(project({"main.py": code}), "main.py")
    assert (result.status, result.findings) == (Status.STOPPED, ())
    assert code.split("# hint: ")[1].split("\n")[0] in result.stop.hint
