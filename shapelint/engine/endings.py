"""Classifies how a trace ended. A crash is a fault unless there is a named reason to excuse it."""

from collections.abc import Mapping
from typing import NamedTuple

from shapelint.engine.excuses import DECLARE, OFFLINE, excuse
from shapelint.engine.short_of_model import short_of_model, unexplained_failure
from shapelint.engine.trace_attempts import Attempt
from shapelint.graph.core.crash import Crash
from shapelint.results import Stop
from shapelint.tracer.endings.lacks import NETWORK

_ASKS_FOR_ARGUMENTS = ("usage:", "required", "flag", "missing")


class Ending(NamedTuple):
    faults: list[Crash]
    stop: Stop | None  # None if the program ran to its end or to a fault
    survived: list[Stop]  # excused crashes that the program logged and went past


def classify(attempt: Attempt, doubts: Mapping[int, Stop]) -> Ending:
    """`doubts` excuses crashes, by number, for what only other attempts could show."""
    faults, stops, survived = [], [], []
    for crash in attempt.graph.crashes if attempt.graph else ():
        reason = doubts.get(crash.number) or excuse(crash, attempt)
        if reason is None:
            faults.append(crash)
        elif crash.handler is None:
            stops.append(reason)
        else:
            survived.append(reason)
    if faults:
        return Ending(faults, None, survived)
    stop = stops[0] if stops else _stop_without_crash(attempt)
    return (
        Ending([], survived[-1], [])
        if stop and survived and not stops
        else Ending([], stop, survived)
    )


def _stop_without_crash(attempt: Attempt) -> Stop | None:
    graph, outcome = attempt.graph, attempt.outcome
    ending = graph.record.ending if graph else None
    frame = graph.frame(ending.stack) if graph and ending else None
    place = frame.span if frame else None
    if outcome.ended != "exit":
        return Stop(*_limit(attempt), place)
    if graph is None or ending is None:
        how = f"signal {-outcome.status}" if outcome.status < 0 else f"status {outcome.status}"
        return Stop(f"the interpreter ended with {how}{_last_words(outcome.output)}")
    match ending.how:
        case "unsupported":
            return Stop(
                f"jax {graph.record.packages.get('jax')} lacks `{graph.record.missing_api[0]}`, "
                "which a dry trace needs",
                "upgrade shapelint; the source pass and model entries still work",
            )
        case "exited":
            reason = f"the program exited with `{ending.detail}`{_last_words(outcome.output)}"
            if NETWORK.search(reason):
                return Stop(reason, OFFLINE)
            said = outcome.output[-4000:].lower()
            return Stop(reason, DECLARE if any(w in said for w in _ASKS_FOR_ARGUMENTS) else "")
        case "stalled":
            return Stop(
                "the program only repeated itself, in a loop that cannot be shortened",
                "to check the code after it, declare fewer steps or raise `--timeout`",
                place,
            )
        case "interrupted":
            return Stop("the program was interrupted")
    if stop := short_of_model(graph, str(attempt.python)) or unexplained_failure(graph):
        return stop
    traced = any(op.kind in ("jax", "input", "load") for op in graph.operations)
    if graph.dry and not traced:
        return Stop("the program ended without running any JAX", DECLARE)
    return None


def _limit(attempt: Attempt) -> tuple[str, str]:
    settings = attempt.settings
    smaller = "or declare the entry with a smaller configuration"
    match attempt.outcome.ended:
        case "timeout":
            return f"still running after {settings.timeout:g} s", f"raise `--timeout`, {smaller}"
        case "idle":
            return (
                "the program waited a long time without working",
                f"if that is for a download, {OFFLINE}; otherwise raise `--timeout`",
            )
        case "memory":
            return (
                f"needed over {settings.memory >> 20} MiB of memory",
                f"raise `memory`, {smaller}",
            )
        case "scratch":
            return f"wrote over {settings.scratch >> 20} MiB", f"raise `scratch`, {smaller}"
    return "cancelled", ""


def _last_words(output: str) -> str:
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    return f": {lines[-1][:300]}" if lines else ""
