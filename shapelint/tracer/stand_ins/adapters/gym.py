"""Gym and Gymnasium, when they are absent."""

from __future__ import annotations

import functools
import importlib
import re
from types import SimpleNamespace
from typing import Any

from .. import bases
from ..ledger import ledger
from ..surroundings import source_mentions
from . import gym_env, gym_spaces, gym_wrappers, table
from .inert import unchanged

_FIVE_RESULTS = r"(\w+\s*,\s*){4}\w+\)?\s*=\s*[\w.]*env\w*\.step\("
_ATARI_WRAPPER = re.compile(r"stable_baselines3\..*\.(Noop|MaxAndSkip|Episodic|Fire|Clip)\w*Env")

_registered: dict[str, dict[str, Any]] = {}


def _register(id: str, entry_point: Any = None, **options: Any) -> None:
    _registered[id] = {"entry_point": entry_point, **options}


def _spec(id: str, entry_point: Any = None, max_episode_steps: Any = None) -> Any:
    return SimpleNamespace(id=id, max_episode_steps=max_episode_steps, kwargs={}, name=id)


def _make(package: str, id: Any, **options: Any) -> Any:
    entry = _registered.get(id)
    if entry is None:
        return gym_env.environment(library_of(package), str(id), truncates(package), options)
    create, limit = entry["entry_point"], entry.get("max_episode_steps")
    limit = options.pop("max_episode_steps", limit)
    options.pop("disable_env_checker", None)
    if isinstance(create, str):
        create = getattr(importlib.import_module(create.split(":")[0]), create.split(":")[1])
    env = create(**{**(entry.get("kwargs") or {}), **options})
    env.spec = _spec(id, max_episode_steps=limit)
    return gym_wrappers.TimeLimit(env, limit)


def truncates(package: str) -> bool:
    """Which release of Gym the program is for."""
    key = "gym:step.results"
    if package == "gymnasium" or key in ledger.declared:
        return package == "gymnasium" or table.count(key, 5, bases.NOTHING) == 5
    is_new = source_mentions(_FIVE_RESULTS) != bool(ledger.choices.get(key))
    ledger.note_guess(key, f"i32[{4 + is_new}]", bases.UNPACKING, choices=2)
    return is_new


def library_of(package: str) -> Any:
    """As much of the package as `gym_env` uses."""
    return SimpleNamespace(
        Env=gym_wrappers.Env,
        make=functools.partial(_make, package),
        spaces=gym_spaces,
        wrappers=gym_wrappers,
        vector=SimpleNamespace(SyncVectorEnv=gym_wrappers.VectorEnv),
        envs=SimpleNamespace(registration=SimpleNamespace(EnvSpec=_spec)),
    )


def provide(name: str) -> Any:
    package, *homes, last = name.split(".") if "." in name else (name, "")
    if package == "stable_baselines3":
        return unchanged if _ATARI_WRAPPER.fullmatch(name) else None
    if last == "make_vec" or (last == "make" and homes == ["vector"]):
        return functools.partial(gym_env.vector, library_of(package))
    if "vector" in homes and last.endswith(("Observation", "ObservationWrapper")):
        return None  # these change a batch of observations
    if last in ("make", "register"):
        return library_of(package).make if last == "make" else _register
    return gym_spaces.MEMBERS.get(last) or gym_wrappers.MEMBERS.get(last)
