"""What a program may set before an import, and a library may set during one.

That is the environment's variables, here with `$` before their names, and JAX's options.
"""

from __future__ import annotations

import os
import sys
from typing import Any, Dict

Settings = Dict[str, Any]

_PLAIN = (bool, int, float, str, type(None))


def current() -> Settings:
    found: Settings = {f"${name}": value for name, value in os.environ.items()}
    for name, value in getattr(_jax_config(), "values", {}).items():
        found[name] = value if isinstance(value, _PLAIN) else [repr(value)]
    return found


def changes(before: Settings, after: Settings) -> Settings:
    """A variable that was removed is None. An option that was only defined is no change."""
    names = (name for name in {*before, *after} if before.get(name) != after.get(name))
    return {n: after.get(n) for n in names if n[0] == "$" or (n in before and n in after)}


def apply(settings: Settings) -> None:
    """Raises for an option whose value was no plain one."""
    for name, value in settings.items():
        if name[0] != "$":
            if isinstance(value, list):
                raise ValueError(f"`{name}` cannot be set to {value[0]}")
            config = _jax_config()
            type(config).update(config, name, value)  # past the hook that notes the program's
        elif value is None:
            os.environ.pop(name[1:], None)
        else:
            os.environ[name[1:]] = value


def _jax_config() -> Any:
    return getattr(sys.modules.get("jax"), "config", None)
