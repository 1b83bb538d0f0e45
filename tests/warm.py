"""Runs programs for real, in forks of an interpreter that has already imported JAX.

Importing is most of what a small program costs. These runs have no tracer, guard or limits.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path

SERVER = Path(__file__).with_name("warm_server.py")
# Compiles small programs in half the time. Another JAX than ours may not know it.
QUICK_XLA = "--xla_cpu_use_fusion_emitters=false"
_SLOW_IMPORTS = {
    r"\blinen\b": "flax.linen",
    r"\bnnx\b": "flax.nnx",
    r"\bequinox\b": "equinox",
    r"\boptax\b": "optax",
    r"\bhaiku\b": "haiku",
}


class WarmInterpreters(ExitStack):
    """One for each Python and each set of frameworks, until this is closed."""

    def __init__(self):
        super().__init__()
        self._server = cache(self._start)

    def run(self, python, words, cwd, env=None):
        """The status and the output of `python *words`."""
        files = {*Path(cwd).glob("*.py"), Path(cwd, words[0])}
        code = "\n".join(file.read_text("utf-8", "replace") for file in files)
        frameworks = (name for word, name in _SLOW_IMPORTS.items() if re.search(word, code))
        platforms = (env or {}).get("JAX_PLATFORMS", "cpu")  # read when JAX is imported
        server = self._server(str(python), platforms, "jax", *frameworks)
        with tempfile.NamedTemporaryFile() as output:
            order = {"words": words, "cwd": str(cwd), "env": env or {}, "output": output.name}
            print(json.dumps(order), file=server.stdin, flush=True)
            return int(server.stdout.readline()), output.read().decode(errors="replace")

    def _start(self, python, platforms, *modules):
        env = {**os.environ, "JAX_PLATFORMS": platforms}
        env["OPENBLAS_NUM_THREADS"] = "1"
        if python == sys.executable:
            env["XLA_FLAGS"] = QUICK_XLA
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        return self.enter_context(subprocess.Popen([python, SERVER, *modules], env=env, **pipes))
