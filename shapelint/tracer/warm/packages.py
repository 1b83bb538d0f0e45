"""Which modules a warm tracer may import ahead of the program."""

from __future__ import annotations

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


def package_of(module: str) -> str:
    return module.partition(".")[0]


def is_neutral(module: str) -> bool:
    return package_of(module) in _NEUTRAL


def namespace_of(module: Any) -> dict[str, Any]:
    """Without waking a lazy module, or one of the other objects that `sys.modules` may hold."""
    return (
        object.__getattribute__(module, "__dict__") if issubclass(type(module), ModuleType) else {}
    )


def file_of(module: Any) -> str:
    path = namespace_of(module).get("__file__")
    return path if isinstance(path, str) else ""
