"""A check that saw nothing does not pass, and says so in every format."""

import json

import pytest

from shapelint.cli import main

WORKS = "import jax.numpy as jnp\nif __name__ == '__main__':\n    print(jnp.ones(3).sum())"
CRASHES = "import jax.numpy as jnp\nprint(jnp.ones(3).foo)"
LACKS = "import jax.numpy as jnp\njnp.ones(3)\nopen('absent.npy')"
ANNOTATED = """
    from jaxtyping import Array, Float
    def heads(x: Float[Array, "rows width"]):
        return x.reshape(-1, 64, 64)
"""


@pytest.fixture
def check(project, capfd, monkeypatch):
    """The exit status and the report."""

    def run(files, *arguments):
        monkeypatch.chdir(project(files))
        monkeypatch.delenv("VIRTUAL_ENV", raising=False)
        with pytest.raises(SystemExit) as exited:
            main(["check", *arguments])
        return exited.value.code, capfd.readouterr().out

    return run


def notebook(*cells):
    return json.dumps({"cells": [{"cell_type": "code", "source": cell} for cell in cells]})


@pytest.mark.parametrize(("program", "status"), [(WORKS, 0), (CRASHES, 1), (LACKS, 2)])
def test_sarif_says_whether_the_check_did_its_work(check, program, status):
    given, report = check({"main.py": program}, "main.py", "--format", "sarif")
    [invocation] = json.loads(report)["runs"][0]["invocations"]
    assert (given, invocation["executionSuccessful"]) == (status, status != 2)


def test_scripts_that_a_weak_guard_leaves_out_are_no_pass(check, monkeypatch):
    monkeypatch.setattr("shapelint.worker.best_tier", lambda: "audit")
    status, report = check({"main.py": WORKS, "other.py": WORKS})
    assert (status, "Not traced: main.py, other.py" in report) == (2, True)
    assert check({}, ".", "main.py")[0] == 0


def test_a_library_passes_and_names_the_script_that_is_no_entry(check):
    files = {
        "lib.py": "import jax\ndef f(x): ...",
        "tests/test_lib.py": f"def test(): ...\n{WORKS}",
    }
    status, report = check(files)
    assert (status, "NOTHING WAS TRACED" in report) == (0, True)


def test_a_silenced_crash_passes_but_the_last_line_tells_of_it(check):
    status, report = check({"main.py": CRASHES}, "main.py", "--ignore", "program")
    assert (status, "only as far as a silenced crash" in report.splitlines()[-1]) == (0, True)


def test_a_notebook_with_a_half_written_cell_counts_as_checked(check):
    status, report = check({"n.ipynb": notebook("import jax", "x = (")}, "--no-trace")
    assert (status, "Checked in part: n.ipynb" in report) == (0, True)
    assert "No findings in 1 file." in report


def test_a_notebook_goes_past_a_check_of_values_and_reports_a_swallowed_crash(check):
    cells = (
        "%matplotlib inline\nimport jax.numpy as jnp",
        "assert float((jnp.ones((90, 90)) - 1).sum()) == 0",
        "try:\n    {}['loss']\nexcept Exception as error:\n    print(error)",
    )
    status, report = check({"n.ipynb": notebook(*cells)}, "n.ipynb")
    assert (status, "KeyError: 'loss'" in report) == (1, True)
    assert "the check of values at n.ipynb:cell 2:1" in report


def test_pinning_a_function_keeps_its_guessed_sizes_guesses(check):
    discovered = check({"lib.py": ANNOTATED})
    pinned = check({"pyproject.toml": "[[tool.shapelint.entry]]\nmodel = 'lib:heads'"})
    for _, report in (discovered, pinned):
        assert "No findings" in report
        assert "may be due to the sizes chosen" in report
