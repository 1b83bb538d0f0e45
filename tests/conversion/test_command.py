"""`shapelint trace --checkpoint OLD --convert-to NEW`, with a real trace."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from interpreters import ALL
from shapelint.checkpoint.conversion.mapping import Mapping, read_mapping
from shapelint.checkpoint.conversion.model import Model, Weight
from shapelint.checkpoint.conversion.planning import plan_conversion
from shapelint.checkpoint.conversion.write import target_format, write
from shapelint.checkpoint.read import read_checkpoint
from shapelint.errors import UserError

MODEL = """
import flax.linen as nn

class Agent(nn.Module):
    @nn.compact
    def __call__(self, x):
        x = nn.relu(nn.Dense(3)(x))
        return nn.Dense(2)(x), nn.Dense(2)(x)
"""
SHAPES = {"trunk": (3, 3), "heads.0": (2, 3), "heads.1": (2, 3)}
RANDOM = np.random.default_rng(0)
ARRAYS = {
    f"{layer}.{leaf}": RANDOM.random(size, np.float32)
    for layer, shape in SHAPES.items()
    for leaf, size in (("weight", shape), ("bias", shape[:1]))
}
PLAIN = Model("nnx", [Weight(("w",), (), (2,), "float32"), Weight(("v",), (), (3,), "float32")])


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "my ports é"
    root.mkdir()
    (root / "agent.py").write_text(MODEL)
    save_file(ARRAYS, root / "old.safetensors")
    return root


@pytest.fixture
def run(shapelint):
    def convert(root, *options, given="f32[1,3]"):
        files = "--checkpoint=old.safetensors", "--convert-to=new.safetensors"
        return shapelint(root, "trace", "agent:Agent", given, "--timeout=900", *files, *options)

    return convert


def test_a_refusal_drafts_the_mapping_that_settles_it(root, run):
    before = (root / "old.safetensors").read_bytes()
    refused, file = run(root), root / "new.safetensors.mapping.toml"
    assert refused.status == 1
    assert "params/Dense_1/kernel <- heads.0.weight?" in refused.out
    assert not (root / "new.safetensors").exists()
    assert read_mapping(file) == Mapping()  # nothing is accepted unread

    edited = file.read_text().replace('\n# "', '\n"')
    file.write_bytes(edited.replace("\n", "\r\n").encode("utf-8-sig"))
    done = run(root, "--mapping", file.name, "--format=json")
    assert (done.status, json.loads(done.out)["written"]) == (0, "new.safetensors")
    new = load_file(root / "new.safetensors")
    for index, layer in enumerate(SHAPES):
        assert np.array_equal(new[f"params/Dense_{index}/kernel"], ARRAYS[f"{layer}.weight"].T)
        assert np.array_equal(new[f"params/Dense_{index}/bias"], ARRAYS[f"{layer}.bias"])
    assert (root / "old.safetensors").read_bytes() == before


@pytest.mark.parametrize("python", [each for each in ALL if each.id != "own"])
def test_other_versions_of_jax_give_the_same_file(root, run, python):
    samples = Path(__file__).parent / "samples"
    shutil.copy(samples / "weights/vit.safetensors", root / "old.safetensors")
    port = (samples / "ports/in_linen.py").read_text().replace("int | None", "object")
    (root / "agent.py").write_text(f"{port}\nAgent = Vision(scan_axis=0, fused='by-head')")
    done = run(root, "--python", str(python), given="f32[2,6,6,3]")
    assert done.status == 0, done.out + done.err
    stored = load_file(root / "old.safetensors")[
        "vit.encoder.layer.1.attention.attention.key.weight"
    ]
    fused = load_file(root / "new.safetensors")["params/ScanCheckpointMixer_0/Dense_0/kernel"]
    assert np.array_equal(fused[1].reshape(8, 2, 3, 4)[:, :, 1].reshape(8, 8), stored.T)


def test_a_model_that_fails_is_reported_and_nothing_is_written(root, run):
    (root / "agent.py").write_text(MODEL.replace("nn.Dense(3)(x)", "x @ x"))
    done = run(root)
    assert done.status == 2
    assert "agent.py:7" in done.out and "nothing was converted" in done.err
    assert not list(root.glob("new*"))


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("old/weights.npz", "exists already"),
        ("old/new.npz", "lies inside the checkpoint"),
        ("new.pt", "names no format"),
        ("absent/new.npz", "its folder is missing"),
    ],
)
def test_a_bad_target(tmp_path, target, message):
    (tmp_path / "old").mkdir()
    (tmp_path / "old/weights.npz").touch()
    with pytest.raises(UserError, match=message):
        target_format(tmp_path / target, tmp_path / "old")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("version = 2", "version = 1"),
        ("version = 1\ndorp = []", "unknown field `dorp`"),
        ("version = 1\ndrop = ['x']", "`x`, which the checkpoint lacks"),
        ("version = 1\n[arrays]\nx = 'w'", "`x`, which the model lacks"),
        ("version = 1\n[arrays]\nv = 'w'", "does not fit `v`"),
        ("version = 1\n[arrays", "mapping.toml"),
    ],
)
def test_a_bad_mapping(tmp_path, text, message):
    np.savez(tmp_path / "old.npz", w=np.ones(2, "f"), v=np.ones(3, "f"))
    (tmp_path / "mapping.toml").write_text(text)
    with pytest.raises(UserError, match=message):
        source = read_checkpoint(tmp_path / "old.npz")
        plan_conversion(source, PLAIN, read_mapping(tmp_path / "mapping.toml"))


@pytest.mark.parametrize("name", ["new.msgpack", "new.safetensors", "new.npz", "new"])
def test_an_interruption_leaves_nothing_and_a_rival_is_kept(tmp_path, name):
    np.savez(tmp_path / "old.npz", w=np.ones(2, "f"), v=np.ones(3, "f"))
    source, target = read_checkpoint(tmp_path / "old.npz"), tmp_path / name
    plan = plan_conversion(source, PLAIN, Mapping())

    def interrupt(done, total):
        assert not target.exists()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write(plan, source, PLAIN, target, interrupt)
    assert os.listdir(tmp_path) == ["old.npz"]
    with pytest.raises(UserError, match="created meanwhile"):
        write(plan, source, PLAIN, target, lambda done, total: target.write_text("mine"))
    assert target.read_text() == "mine"
