"""A `Simulation` as an environment of Gym or Gymnasium, for `make` to fall back on."""

from __future__ import annotations

import difflib
import functools
import re
import sys
from typing import Any

import numpy as np

from ..ledger import ArrayType, ledger
from . import d4rl, lacks, table
from .simulation import Console, Simulation

_UNREGISTERED = {"UnregisteredEnv", "DeprecatedEnv"}
_LEGAL_ACTIONS = ["NOOP", "FIRE", "UP", "RIGHT", "LEFT", "DOWN"]


def make(package: str, original: Any, /, id: Any, *args: Any, **options: Any) -> Any:
    try:
        return original(id, *args, **options)
    except Exception as error:
        gym, name = sys.modules[package], str(getattr(id, "id", id))
        if not _is_lack(gym, name, error):
            raise
    return environment(gym, name, truncates(gym), options)


def truncates(gym: Any) -> bool:
    """Whether `step` has five results and `reset` two."""
    return tuple(map(int, re.findall(r"\d+", gym.__version__)[:2])) >= (0, 26)


def make_vec(package: str, original: Any, /, id: Any, *args: Any, **options: Any) -> Any:
    try:
        return original(id, *args, **options)
    except Exception as error:
        if not _is_lack(sys.modules[package], str(getattr(id, "id", id)), error):
            raise
    return vector(sys.modules[package], id, *args, **options)


def vector(gym: Any, id: Any, num_envs: int = 1, *args: Any, **options: Any) -> Any:
    wrappers = options.get("wrappers") or ()

    def one() -> Any:
        each = [wrappers] if callable(wrappers) else wrappers
        return functools.reduce(lambda env, wrapper: wrapper(env), each, gym.make(id))

    return gym.vector.SyncVectorEnv([one] * num_envs)


def _is_lack(gym: Any, name: str, error: Exception) -> bool:
    """An id that is unknown here may be an absent package's, unless it is a known one misspelt."""
    is_known = bool(table.look_up("environments", name.rpartition(":")[2]))
    kinds = {kind.__name__ for kind in type(error).__mro__}
    if not kinds & _UNREGISTERED:
        is_simulators = is_known and isinstance(error, ImportError)
        return lacks.is_lack(error, is_simulators or "missing MuJoCo" in str(error))
    registry = gym.envs.registry
    ids = [
        spec.id for spec in (registry.values() if isinstance(registry, dict) else registry.all())
    ]
    is_misspelt = difflib.get_close_matches(name, ids, 1, 0.85)
    return lacks.is_lack(error, is_known or bool(ledger.packages and not is_misspelt))


def environment(gym: Any, name: str, truncates: bool, options: dict[str, Any]) -> Any:
    simulation = Simulation(name.rpartition(":")[2])
    limit = max(0, options.get("max_episode_steps") or 0) or simulation.limit
    env = _class(gym.Env)(gym.spaces, simulation, truncates, options)
    env.spec = gym.envs.registration.EnvSpec(simulation.name, "stand-in", max_episode_steps=limit)
    return gym.wrappers.TimeLimit(env, limit)


@functools.lru_cache(maxsize=None)
def _class(base: type) -> type:
    return type("StandInEnv", (_Environment, base), {})


def _space(spaces: Any, kind: Any) -> Any:
    if isinstance(kind, dict):
        return spaces.Dict({key: _space(spaces, each) for key, each in kind.items()})
    low, high = (-np.inf, np.inf) if "float" in kind.dtype else (0, 255 * (kind.dtype != "bool"))
    return spaces.Box(low, high or 1, kind.shape, np.dtype(kind.dtype).type)


def spaces_of(spaces: Any, simulation: Simulation) -> tuple[Any, Any]:
    """Of its observations and of its actions."""
    (shape, dtype), bound = simulation.action, simulation.bound
    if simulation.actions:
        actions = spaces.Discrete(simulation.actions)
    else:
        actions = spaces.Box(-bound, bound, shape, np.dtype(dtype).type)
    return _space(spaces, simulation.observation), actions


class _Environment:
    metadata = {"render_modes": ["rgb_array"], "render.modes": ["rgb_array"], "render_fps": 30}  # noqa: RUF012
    ref_min_score, ref_max_score = 0.0, 1.0

    def __init__(
        self, spaces: Any, simulation: Simulation, truncates: bool, options: dict[str, Any]
    ) -> None:
        self.simulation, self._truncates = simulation, truncates
        self.render_mode = options.get("render_mode")
        if simulation.is_atari:
            self.ale, self._frameskip = Console(simulation), 1
            self._choose_screen(options.get("obs_type"))
        self.observation_space, self.action_space = spaces_of(spaces, simulation)

    def _choose_screen(self, kind: Any) -> None:
        shape = self.simulation.observation.shape
        shape = {"grayscale": shape[:2], "ram": (128,)}.get(kind, shape)
        self.simulation.observation = ArrayType(shape, "uint8")

    def reset(self, *, return_info: bool = False, **options: Any) -> Any:
        observation = self.simulation.reset()
        return (observation, self._info()) if self._truncates or return_info else observation

    def step(self, action: Any) -> Any:
        ended = (False,) * self._truncates
        return (*self.simulation.step(), *ended, self._info())

    def _info(self) -> dict[str, Any]:
        ledger.guessed_keys = True  # a real simulator says more
        return {"lives": 1} if self.simulation.is_atari else {}

    def render(self, *args: Any, height: int = 0, width: int = 0, **options: Any) -> Any:
        return self.simulation.picture(height, width)

    def seed(self, seed: Any = None) -> list[Any]:
        return [seed]

    def get_action_meanings(self) -> list[str]:
        return (_LEGAL_ACTIONS * self.simulation.actions)[: self.simulation.actions]

    def get_dataset(self, *args: Any, **options: Any) -> Any:
        return d4rl.steps_of(self.simulation)

    def get_normalized_score(self, score: Any) -> Any:
        return score

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"a stand-in environment has no attribute `{name}`")
