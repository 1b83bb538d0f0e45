"""An exception that the program did not recover from."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from shapelint.findings import Span
from shapelint.graph.core.frames import Frame
from shapelint.graph.core.nodes import Call, Parameter, Path, Value
from shapelint.graph.core.record import UnknownName

if TYPE_CHECKING:
    from shapelint.graph.core.graph import Graph


@dataclass(eq=False)
class CrashFrame:
    """A frame of the traceback, with its arguments."""

    frame: Frame
    arrays: dict[Path, Value]
    settings: dict[str, Any]  # plain arguments; items of containers as "name.key"
    call: Call | None

    def argument(self, name: str) -> dict[Path, Value]:
        return {path[1:]: value for path, value in self.arrays.items() if path[0] == name}


@dataclass(eq=False)
class Crash:
    graph: Graph = field(repr=False)
    number: int
    classes: tuple[str, ...]  # the exception's class, then its bases
    message: str
    missing: str  # a module or file that the exception names
    position: int  # how many operations ran before it
    stack: Frame | None
    frames: list[CrashFrame]  # outermost first: the user's, and those near the fault
    calls: list[Call]  # the module calls that it ended, outermost first
    earlier_calls: list[Call]  # all that began before it
    parameter: Parameter | None  # the declaration that raised it
    handler: Frame | None  # the `except` clause that only logged it
    # What may have decided it besides the program's text: "placeholder", "skipped" iterations, the
    # "clock", or an absent "file", "device", "argument", environment "variable" or "package".
    deciders: frozenset[str]
    unknown: UnknownName | None
    by_tracer: bool
    causes: tuple[str, ...]  # "Class: message" of the exceptions that it was raised in place of

    @property
    def span(self) -> Span | None:
        """The innermost place in the user's code."""
        return self.stack.span if self.stack else None

    @property
    def here(self) -> Span:
        """As `span`, for a rule: it is never offered a crash outside the user's code."""
        assert self.span is not None
        return self.span

    @property
    def callers(self) -> list[Span]:
        """The user's calls that led to `span`, innermost first."""
        return self.stack.user_spans[1:] if self.stack else []

    @property
    def headline(self) -> str:
        return self.message.strip().partition("\n")[0]

    @property
    def application(self) -> Call | None:
        return self.calls[-1].application if self.calls else None

    @cached_property
    def beneath_user(self) -> list[Frame]:
        return self.stack.beneath_user if self.stack else []

    @cached_property
    def caller(self) -> Frame | None:
        """The innermost frame outside JAX: the code that asked for what failed."""
        frames = self.stack.outward() if self.stack else iter(())
        return next((frame for frame in frames if frame.owner in ("user", "library")), None)

    @cached_property
    def in_jax(self) -> list[Frame]:
        """The frames beneath `caller`, outermost first."""
        frames = self.beneath_user
        return frames[frames.index(self.caller) + 1 :] if self.caller in frames else frames

    @cached_property
    def operands(self) -> list[Value]:
        """The arrays given to the JAX function that failed, with the shapes that its caller saw."""
        entry = next((f for f in self.frames if f.frame in self.in_jax and f.arrays), None)
        return list(entry.arrays.values()) if entry else []

    def raised(self, *classes: str) -> bool:
        return any(name in self.classes for name in classes)

    def inside(self, *functions: str) -> bool:
        """Whether JAX failed within one of these functions of its own."""
        return any(frame.function in functions for frame in self.in_jax)

    def frame(self, *functions: str) -> CrashFrame | None:
        """The outermost frame of one of these functions, beneath the user's innermost."""
        found = (f for f in self.frames if f.frame.function in functions)
        return next((f for f in found if f.frame in self.beneath_user), None)
