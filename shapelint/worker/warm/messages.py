"""What the pool and a warm tracer's keeper say to each other."""

import json
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple, Self

from shapelint.worker.job import Outcome
from shapelint.worker.launch import LaunchPlan

CANCEL = "cancel"


class Import(NamedTuple):
    """A library's module, as a program imported it."""

    module: str
    settings: str  # the variables and JAX options that the program had set, as JSON
    folder: str  # the working folder, unless the package is a neutral one

    @classmethod
    def from_tracer(cls, told: list[Any], plan: LaunchPlan) -> Self:
        module, settings, is_neutral = told
        folder = "" if is_neutral else str(plan.job.cwd)
        return cls(module, json.dumps(settings, sort_keys=True), folder)

    @property
    def has_settings(self) -> bool:
        return self.settings != "{}"

    @property
    def suits_any_program(self) -> bool:
        return not self.has_settings and not self.folder


@dataclass(frozen=True)
class Order:
    plan: LaunchPlan
    imports: tuple[Import, ...] | None  # None lets the tracer read them from the program's source
    refused: frozenset[str]


class Setback(Enum):
    STALE = auto()  # a package or a mount has changed since the tracer started
    REFUSED = auto()  # an import rules out forks
    DOUBT = auto()  # a cold trace might have gone otherwise
    FAILED = auto()  # the guard could not be raised, or the tracer died


@dataclass(frozen=True)
class Answer:
    result: Outcome | Setback
    reason: str = ""
    module: str = ""  # not to be imported ahead again: for any program if refused, else for this
    imported: tuple[Import, ...] = ()  # by the tracer, for this order
    asked: tuple[Import, ...] | None = None  # by the program, if it got to say
    is_last: bool = True  # the keeper takes no further order
