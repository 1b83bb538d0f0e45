"""A rule: its name, its page and its checks."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING

from msgspec.structs import replace

from shapelint.findings import MAX_CAUSES, Finding, Severity

if TYPE_CHECKING:
    from shapelint.plugin.source import Project
    from shapelint.plugin.trace import Crash, Graph

SourceCheck = Callable[["Project"], Iterable[Finding]]
TraceCheck = Callable[["Graph"], Iterable[Finding]]
CrashCheck = Callable[["Graph", "Crash"], Finding | None]


class Tier(IntEnum):
    """When a crash check is asked. A higher tier knows of a cause further from the symptom."""

    SETUP = 50  # the checkpoint, the devices or the whole tree that the model was given
    VARIABLES = 40  # one parameter, collection or key
    TRANSFORM = 30  # the transform or library call around the operation
    OPERATION = 20  # the operation that failed
    GENERAL = 10  # a whole class of errors
    LAST = 0  # the exception, as it is


@dataclass(eq=False)
class Rule:
    """`page` is Markdown: a summary line, why, then a `## Faulty` and a `## Fixed` program.

    `raises` names the exceptions that the fault ends in. A crash with one of them is not reported
    a second time when this rule has found its cause in the source.

    A check of a trace is asked about guessed data only if it holds for `any_shapes`. A crash of
    such a rule is never put down to a guess. One that holds for `any_sizes`, a fault in the number
    of axes, is not put down to a guessed size.
    """

    name: str
    severity: Severity
    page: str | None
    raises: tuple[str, ...] = ()
    any_shapes: bool = False
    any_sizes: bool = False
    family: str = field(default="", init=False)
    source_checks: list[SourceCheck] = field(default_factory=list, init=False)
    trace_checks: list[TraceCheck] = field(default_factory=list, init=False)
    crash_checks: list[tuple[int, CrashCheck]] = field(default_factory=list, init=False)

    @property
    def summary(self) -> str:
        return " ".join((self.page or "").strip().partition("\n\n")[0].split())

    def on_source(self, check: SourceCheck) -> SourceCheck:
        """Check the project's source. Nothing of the user's has run."""
        self.source_checks.append(check)
        return check

    def on_trace(self, check: TraceCheck) -> TraceCheck:
        """Check the graph of a trace, whether or not the program crashed."""
        self.trace_checks.append(check)
        return check

    def on_crash(self, priority: int = Tier.GENERAL) -> Callable[[CrashCheck], CrashCheck]:
        """Explain a crash, or return None. The answer of the highest `Tier` is reported."""

        def register(check: CrashCheck) -> CrashCheck:
            self.crash_checks.append((priority, check))
            return check

        return register

    def sign(self, finding: Finding) -> Finding:
        causes = finding.causes[:MAX_CAUSES]
        return replace(finding, rule=self.name, severity=self.severity, causes=causes)
