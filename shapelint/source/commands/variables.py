"""Chooses which of a documented command's environment variables the program gets."""

import os
import re
from collections.abc import Iterable

from shapelint.source.commands.shell import UNKNOWN

# These change what JAX makes of the same code.
_OF_JAX = re.compile(
    r"JAX_(ENABLE_X64|NUMPY_\w+|DEFAULT_(PRNG_IMPL|MATMUL_PRECISION))|KERAS_BACKEND"
)
# These describe the author's machine or account, or would steer the interpreter.
_NOT_THE_PROGRAMS = re.compile(
    r"(PYTHON|LD_|DYLD_|XLA_|JAX_|CUDA_|TPU_|LIBTPU_|NCCL_|SLURM_|OMPI_|XDG_|SHAPELINT_).*"
    r"|(HF|WANDB)_.*|.*(OFFLINE|CACHE).*"
    r"|PATH|HOME|PWD|CURDIR|TMP|TEMP|TMPDIR|.*(KEY|TOKEN|SECRET|PASSWORD|PROXY).*",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(rf"{UNKNOWN}|\0|path.to\b|\byour|\.\.\.|[{{}}]", re.IGNORECASE)


def variables_for(written: Iterable[tuple[str, str]], code: str) -> tuple[tuple[str, str], ...]:
    """Those that `code` reads by name, or JAX does, and whose value the document spells out."""
    return tuple(
        (name, value)
        for name, value in written
        if value and not _PLACEHOLDER.search(value) and not _is_authors_path(value)
        if _OF_JAX.fullmatch(name)
        or (_is_read(name, code) and not _NOT_THE_PROGRAMS.fullmatch(name))
    )


def _is_read(name: str, code: str) -> bool:
    is_plain = name.isascii() and name.isidentifier()
    return is_plain and bool(re.search(rf"""(environ|getenv)[\w.]*[(\[]\s*["']{name}["']""", code))


def _is_authors_path(value: str) -> bool:
    return value.startswith("~") or "://" in value or os.path.isabs(value)
