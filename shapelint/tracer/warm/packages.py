"""Which modules a warm tracer may import ahead of the program."""

from __future__ import annotations

import os
from types import ModuleType
from typing import Any

# Having imported one of these changes nothing for a program that does not. Another package may
# register or patch something, so a trace counts only if its program imports that package too.
_NEUTRAL_NAMES = """
    jax jaxlib numpy scipy ml_dtypes opt_einsum flax haiku equinox ninjax optax chex orbax einops
    jaxtyping distrax rlax jmp tree treescope etils tensorstore safetensors msgpack h5py
    absl ml_collections tyro omegaconf click yaml rich tqdm typing_extensions
"""
_NEUTRAL = frozenset(_NEUTRAL_NAMES.split())
_STANDARD_LIBRARY = os.path.join(os.path.dirname(os.__file__), "")


def package_of(module: str) -> str:
    return module.partition(".")[0]


def is_neutral(module: str) -> bool:
    return package_of(module) in _NEUTRAL


def is_installed(path: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.split(os.sep))


def is_standard(path: str) -> bool:
    return f"{path}{os.sep}".startswith(_STANDARD_LIBRARY) and not is_installed(path)


def namespace_of(module: Any) -> dict[str, Any]:
    """Without waking a lazy module, or one of the other objects that `sys.modules` may hold."""
    return (
        object.__getattribute__(module, "__dict__") if issubclass(type(module), ModuleType) else {}
    )


def file_of(module: Any) -> str:
    path = namespace_of(module).get("__file__")
    return path if isinstance(path, str) else ""
