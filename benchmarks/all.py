"""Runs every benchmark, one after another. docs/benchmarks.md holds the figures."""

import subprocess
import sys
from pathlib import Path

BENCHMARKS = (
    "accuracy",
    "corpus",
    "silent",
    "training",
    "speed",
    "checkpoints",
    "server",
    "watch",
    "vscode",
)


def main() -> int:
    failed = []
    for name in BENCHMARKS:
        print(f"\n== {name}", flush=True)
        if subprocess.run([sys.executable, Path(__file__).with_name(f"{name}.py")]).returncode:
            failed.append(name)
    if failed:
        print(f"\nfailed: {', '.join(failed)}", file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
