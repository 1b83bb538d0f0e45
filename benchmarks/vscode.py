"""The time from a save in a real VS Code until it lists the fault, against a cold check.

    python benchmarks/vscode.py [PROJECT]

It needs `make environments`, and starts the editor with the fixtures of `tests/editors`.
"""

import json
import os
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE), str(HERE.parent / "tests/editors")]

import watch  # noqa: E402
from test_vscode import USER_SETTINGS, vscode  # noqa: E402, F401

from conftest import need, run, running  # noqa: E402, F401

USER_SETTINGS |= {
    "security.workspace.trust.enabled": False,
    "shapelint.python": sys.executable,
    "shapelint.tracing": "on-save",
}


def test_a_save(vscode, need, run):  # noqa: F811
    with watch.copy_of(os.environ["PROJECT"]) as folder:
        colds = [watch.cold_check(folder) for _ in range(watch.ROUNDS)]
        browser = need("chromium"), f"{vscode}?folder={folder}", str(watch.ROUNDS)
        saves = json.loads(run(need("node"), HERE / "vscode.js", *browser))
    watch.show("from a save in VS Code to its diagnostic, against a cold check", saves, colds)


if __name__ == "__main__":
    os.environ["PROJECT"] = os.path.abspath(*sys.argv[1:] or [HERE.parent / "examples/stray_axis"])
    sys.exit(pytest.main([__file__, "-q", "-s", "-k", "test_a_save"]))
