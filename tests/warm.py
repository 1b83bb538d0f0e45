"""Runs programs for real, in forks of an interpreter that has already imported JAX.

Importing is most of what a small program costs. These runs have no tracer, guard or limits.
"""

import json
import os
import re
import subprocess
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path

SERVER = Path(__file__).with_name("warm_server.py")
# Not Haiku, some of whose functions must be hooked while it is being imported.
_SLOW_IMPORTS = {
    r"\blinen\b": "flax.linen",
    r"\bnnx\b": "flax.nnx",
    r"\bequinox\b": "equinox",
    r"\boptax\b": "optax",
}


class WarmInterpreters(ExitStack):
    """One for each Python and each set of frameworks, until this is closed."""

    def __init__(self):
        super().__init__()
        self._server = cache(self._start)

    def run(self, python, words, cwd, env=None):
        """The status and the output of `python *words`."""
        code = "\n".join(file.read_text("utf-8", "replace") for file in Path(cwd).glob("*.py"))
        frameworks = (name for word, name in _SLOW_IMPORTS.items() if re.search(word, code))
        platforms = (env or {}).get("JAX_PLATFORMS", "cpu")  # read when JAX is imported
        server = self._server(str(python), platforms, "jax", *frameworks)
        with tempfile.NamedTemporaryFile() as output:
            order = {"words": words, "cwd": str(cwd), "env": env or {}, "output": output.name}
            print(json.dumps(order), file=server.stdin, flush=True)
            return int(server.stdout.readline()), output.read().decode(errors="replace")

    def _start(self, python, platforms, *modules):
        env = {**os.environ, "JAX_PLATFORMS": platforms, "JAX_DISABLE_MOST_OPTIMIZATIONS": "1"}
        env["OPENBLAS_NUM_THREADS"] = "1"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        return self.enter_context(subprocess.Popen([python, SERVER, *modules], env=env, **pipes))
