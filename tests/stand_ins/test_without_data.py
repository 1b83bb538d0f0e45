"""Programs lose their data: correct ones get no finding, and faulty ones keep theirs."""

import json
import pickle
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from shapelint.results import Status
from tracing import lines_of, marked, trace

SAMPLES = Path(__file__).parent / "samples"
IMPORTS = "import jax, jax.numpy as jnp, numpy as np\n"
DTYPES = {"f32": "float32", "i32": "int32", "u8": "uint8"}
TEXTS = {
    "text": "the quick brown fox jumps over the lazy dog\n" * 20,
    "csv": "1,2,3,4,5,6\n" * 40,
    "json": json.dumps({"num_features": 7, "num_classes": 3}),
}


def programs(name):
    text = (SAMPLES / f"{name}.md").read_text()
    found = re.findall(r"^## (.+?)\n```python\n(.*?)^```", text, re.M | re.S)
    return [pytest.param(IMPORTS + code, id=re.sub(r"\W+", "-", title)) for title, code in found]


def write_data(folder, code):
    folder.mkdir()
    for name, described in re.findall(r"# data: (\S+) ([^#\n]*[^#\s])", code):
        arrays = {
            key: np.ones([int(size) for size in sizes.split(",")], DTYPES[dtype])
            for key, dtype, sizes in re.findall(r"(?:(\w+)=)?(\w+)\[(.*?)\]", described)
        }
        if described in TEXTS:
            (folder / name).write_text(TEXTS[described])
        elif name.endswith(".npy"):
            np.save(folder / name, arrays[""])
        elif name.endswith(".npz"):
            np.savez(folder / name, **arrays)
        else:
            (folder / name).write_bytes(pickle.dumps(arrays))


@pytest.mark.parametrize("code", programs("without_data"))
def test_a_correct_program_without_its_data_gets_no_finding(project, warm, code):
    root = project({"main.py": code})
    write_data(root / "data", code)
    status, output = warm.run(sys.executable, ["main.py"], root)
    assert status == 0, output
    shutil.rmtree(root / "data")
    result = trace(root, "main.py")
    assert result.findings == ()
    if result.stop and "# may stop" in code:
        assert "[tool.shapelint.data]" in result.stop.hint
    else:
        assert (result.stop, result.trained) == (None, True)
        assert result.guesses


@pytest.mark.parametrize("code", programs("faults"))
def test_a_fault_that_no_guess_decides_is_found(project, code):
    root = project({"main.py": code})
    result = trace(root, "main.py")
    [(rule, line)] = marked(root / "main.py", "fails").items()
    found = [(each.rule, lines_of(each)[0]) for each in result.findings]
    assert found == [(rule, line)], result.stop
    assert result.status is not Status.STOPPED


@pytest.mark.parametrize("code", programs("getting_through"))
def test_a_script_gets_through_to_its_gradient(project, code):
    result = trace(project({"main.py": code}), "main.py")
    stops = "# stops" in code
    assert (result.findings, result.trained) == ((), not stops), result.stop
    assert (result.stop is not None) == stops
