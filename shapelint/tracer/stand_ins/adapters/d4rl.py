"""D4RL's recorded steps, of the types that the environment has."""

from __future__ import annotations

from typing import Any, Iterator

import numpy as np

from .. import bases
from ..guessing import ROWS
from ..ledger import ArrayType, ledger
from . import table
from .simulation import Simulation

_TRANSITION = ("observations", "actions", "next_observations", "rewards", "terminals")


def steps_of(simulation: Simulation) -> dict[str, Any]:
    """Within an episode each step follows on the last, which is how programs find its end."""
    rows = table.count(f"{simulation.name}:rows", ROWS, bases.NOTHING)
    observations = simulation.observe(rows + 1).astype("float32")
    ends = np.arange(1, rows + 1) % simulation.episode == 0
    terminals = ends & (np.cumsum(ends) % 2 == 1)
    steps = {
        "observations": observations[:-1],
        "actions": simulation.noise(simulation.action, rows),
        "next_observations": observations[1:] + ends.reshape(-1, *[1] * (observations.ndim - 1)),
        "rewards": simulation.noise(ArrayType((), "float32"), rows) + 1,
        "terminals": terminals,
        "timeouts": ends & ~terminals,
    }
    for array in steps.values():
        ledger.placeholders.mark(array)
    return steps


def _recorded(env: Any, dataset: Any) -> Any:
    if dataset is not None:
        return dataset
    inner = env.unwrapped
    simulation = vars(inner).get("simulation")
    return steps_of(simulation or Simulation(str(inner.spec.id)))


def _qlearning_dataset(env: Any, dataset: Any = None, *args: Any, **options: Any) -> Any:
    steps = _recorded(env, dataset)
    return {key: steps.get(key, steps["observations"]) for key in _TRANSITION}


def _sequence_dataset(env: Any, dataset: Any = None, **options: Any) -> Iterator[Any]:
    steps = _recorded(env, dataset)
    ends = np.flatnonzero(steps["terminals"] | steps["timeouts"]) + 1
    for start, end in zip((0, *ends), ends):
        yield {key: array[start:end] for key, array in steps.items()}


NAMES = {
    "d4rl.qlearning_dataset": _qlearning_dataset,
    "d4rl.sequence_dataset": _sequence_dataset,
    "d4rl.get_normalized_score": lambda name, score: score,
}
