"""`--update-snapshot`, and the checks after it."""

import json
from pathlib import Path

import pytest

from shapelint.checkpoint.snapshot import FILE_NAME, as_tree, read_snapshot
from shapelint.checkpoint.snapshot_changes import changes_since, successors
from shapelint.engine.checking import check_paths
from shapelint.engine.snapshot_update import SnapshotUpdate
from shapelint.engine.workspace import Options
from shapelint.errors import UserError
from shapelint.results import Status

VERSION_1 = (Path(__file__).parent / "samples/version-1.json").read_text()
SETTINGS = "[tool.shapelint]\ntimeout = 900\n"
ENTRY = '[[tool.shapelint.entry]]\nmodel = "nets:Net"\ninputs = ["f32[batch,features]"]\n'
COMPACT = """\
import flax.linen as nn

class Net(nn.Module):
    @nn.compact
    def __call__(self, x):
        x = nn.Dense(8)(x)
        x = nn.Dense(8)(x)
        return nn.Dense(8)(x)
"""
SCRIPT = """\
import equinox as eqx, flax.linen as nn, haiku as hk, jax, jax.numpy as jnp
from flax import nnx

class Actor(nn.Module):
    @nn.compact
    def __call__(self, x):
        return nn.Dense(3)(x)  # linen

class Critic(nn.Module):
    @nn.compact
    def __call__(self, x):
        return nn.Dense(3)(x)

class Encoder(nnx.Module):
    def __init__(self, rngs):
        self.first = nnx.Linear(6, 5, rngs=rngs)  # nnx

    def encode(self, x):
        return self.first(x)

def forward(x):
    return hk.Linear(7)(x)  # haiku

x, key = jnp.ones((2, 6)), jax.random.PRNGKey(0)
jax.jit(Actor().init)(key, x), Critic().init(key, x), hk.transform(forward).init(key, x)
Encoder(nnx.Rngs(0)).encode(x)
eqx.nn.Sequential([eqx.nn.Linear(6, 9, key=key)])  # equinox
classes = int(jax.random.randint(key, (999, 999), 0, 9).max()) + 2
nn.Dense(classes).init(key, x)
"""


@pytest.fixture
def check(monkeypatch):
    def run(root, *, update=False, cache=False):
        monkeypatch.chdir(root)
        record = SnapshotUpdate(print, print) if update else None
        return check_paths([root], root, Options(cache=cache), record=record)

    return run


def in_setup(line):
    lines = COMPACT.split("\n")
    lines[line - 1] = lines[line - 1].replace("nn.Dense(8)", "self.moved")
    lines[3:3] = ["    def setup(self):", "        self.moved = nn.Dense(8)", ""]
    return "\n".join(lines)


def test_a_named_axis_is_no_fact(project, check):
    root = project({"nets.py": COMPACT, "pyproject.toml": SETTINGS + ENTRY})
    assert not check(root).findings
    assert not (root / FILE_NAME).exists()
    assert not check(root, update=True).findings
    assert (root / FILE_NAME).read_text() == VERSION_1


@pytest.mark.parametrize("line", [6, 7, 8])
def test_a_move_to_setup_is_one_finding_which_the_offered_names_mend(project, check, line):
    root = project({"nets.py": in_setup(line), "pyproject.toml": SETTINGS + ENTRY})
    (root / FILE_NAME).write_bytes(VERSION_1.replace("\n", "\r\n").encode("utf-8-sig"))
    [finding] = check(root).findings
    assert (finding.rule, finding.primary.span.line) == ("breaks-checkpoints", 5)
    assert f'pass `name="Dense_{line - 6}"`' in finding.help
    lines = in_setup(line).split("\n")
    for edit in finding.fix.edits:
        text, span = lines[edit.span.line - 1], edit.span
        lines[span.line - 1] = (
            text[: span.column - 1] + edit.replacement + text[span.end_column - 1 :]
        )
    (root / "nets.py").write_text("\n".join(lines))
    report = check(root)
    assert (report.entries[0].status, report.findings) == (Status.FINISHED, ())


def test_every_framework_in_a_script(project, check):
    root = project({"main.py": SCRIPT, "pyproject.toml": SETTINGS})
    assert not check(root, update=True).findings
    models = read_snapshot(root)["main.py"]
    assert models.keys() == {"Actor", "Critic", "forward", "Encoder", "Sequential", "Dense"}
    assert models["Dense"]["params/kernel"] == "float32[6,?]"  # it came from a placeholder
    assert not check(root).findings

    changed = SCRIPT.replace("Dense(3)(x)  #", "Dense(4)(x)  #").replace("first", "stem")
    changed = changed.replace("Linear(7)", "Linear(7, name='top')").replace(
        "9, key", "9, False, key"
    )
    (root / "main.py").write_text(changed)
    marked = [number for number, text in enumerate(SCRIPT.split("\n"), 1) if "  # " in text]
    assert sorted(each.primary.span.line for each in check(root).findings) == marked
    assert not check(root, update=True).findings
    assert not check(root).findings


def test_a_stop_empties_nothing_and_a_change_to_the_file_is_seen(project, check):
    root = project({"nets.py": COMPACT, "pyproject.toml": SETTINGS + ENTRY})
    assert not check(root, cache=True).findings
    (root / FILE_NAME).write_text(VERSION_1.replace("?,8", "?,9"))
    assert len(check(root, cache=True).findings) == 1
    (root / FILE_NAME).write_text(VERSION_1)
    (root / "nets.py").write_text(f"raise SystemExit(3)\n{COMPACT}")
    assert check(root, update=True).entries[0].status is Status.STOPPED
    assert (root / FILE_NAME).read_text() == VERSION_1


def test_made_up_data_gives_no_size(project, check):
    use = "x = np.load('x.npy')\nNet().init(jax.random.PRNGKey(0), x)"
    script = f"import jax, numpy as np\n{COMPACT}{use}"
    root = project({"main.py": script, "pyproject.toml": SETTINGS})
    assert check(root, update=True).entries[0].guesses
    assert set(read_snapshot(root)["main.py"]["Net"].values()) == {"float32[?,?]", "float32[?]"}
    (root / "main.py").write_text(
        script.replace("return nn.Dense(8)", "return nn.Dense(8, name='a')")
    )
    [finding] = check(root).findings
    assert 'name="Dense_2"' in finding.help


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"<<<<<<< HEAD\n{VERSION_1}", "is no snapshot"),
        (VERSION_1.replace('"version": 1', '"version": 2'), "of version 1"),
        (VERSION_1.replace("[8]", "[eight]"), "no type such as"),
        (json.dumps({"version": 1, "entries": []}), "Expected `object`"),
    ],
)
def test_a_damaged_snapshot(tmp_path, text, message):
    (tmp_path / FILE_NAME).write_text(text)
    with pytest.raises(UserError, match=message):
        read_snapshot(tmp_path)


def mlp(width, name="a"):
    return as_tree({f"{name}/w": f"float32[3,{width}]", "out/w": "float32[5,2]"})


@pytest.mark.parametrize(
    ("current", "changed"),
    [
        ({"Net": mlp(9), "Net#2": mlp(4), "Net#3": mlp(6)}, []),  # one more, built first
        ({"Net": mlp(6)}, []),  # one is gone
        ({"Other": mlp(4), "Other#2": mlp(6)}, []),  # a class's name is not stored
        ({"Net": mlp(4), "Net#2": mlp(7)}, [("Net#2", "Net#2")]),
        ({"Net": mlp(4), "Other": mlp(6, "b")}, [("Net#2", "Other")]),
    ],
)
def test_which_model_has_changed(current, changed):
    assert list(successors({"Net": mlp(4), "Net#2": mlp(6)}, current)) == changed


def test_an_unknown_size_is_no_change():
    assert changes_since(mlp("?"), mlp(4)) == []
    assert [each.kind for each in changes_since(mlp("?"), mlp(4, "b"))] == ["renamed"]
