"""The environment variables of a documented command."""

import pytest

from shapelint.cli import main
from shapelint.config import load_config
from shapelint.source import script_entry

SCRIPT = """
import os, jax
if __name__ == "__main__":
    print(os.environ["SIZE"], os.getenv("DATA"), os.environ.get("HUB_TOKEN"), os.environ["MODE"])
    print(os.environ["CUDA_VISIBLE_DEVICES"], os.environ["OUT"])
"""
README = """
export MODE=fast UNREAD=1 DATA=/path/to/data OUT=<folder>
SIZE=3 HUB_TOKEN=abc CUDA_VISIBLE_DEVICES=2 srun env JAX_ENABLE_X64=1 python train.py
"""
PASSED = (("MODE", "fast"), ("SIZE", "3"), ("JAX_ENABLE_X64", "1"))


def test_only_those_that_the_program_reads_are_passed_on_and_init_pins_them(project, monkeypatch):
    root = project({"train.py": SCRIPT, "README.md": README})
    assert script_entry(root / "train.py", root).env == PASSED
    monkeypatch.chdir(root)
    with pytest.raises(SystemExit):
        main(["init"])
    assert load_config(root).entries[0].env == PASSED
