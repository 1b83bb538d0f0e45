"""Stands in for the devices that a training script wants, where nobody named a target."""

from collections.abc import Sequence

from msgspec.structs import replace

from shapelint.engine.trace_attempts import Attempt
from shapelint.engine.trace_device import may_want_other_count
from shapelint.graph.core.stand_ins import stand_ins_of
from shapelint.plugin import Rule
from shapelint.results import EntryResult


def count_to_stand_in(result: EntryResult, attempt: Attempt) -> int:
    """The count that the stop suggests, if it came before any training step. Otherwise 0."""
    wants_training = stand_ins_of(attempt.graph).has_gradient_code and not result.trained
    is_open = attempt.settings.device == "cpu" and not attempt.settings.device_count
    return result.stop.devices if result.stop and wants_training and is_open else 0


def as_stand_in(result: EntryResult, attempt: Attempt, rules: Sequence[Rule]) -> EntryResult | None:
    """`result` on a guessed count, if it got anywhere. That count can make no device's fault."""
    of_devices = {rule.name for rule in rules if rule.family == "device"}
    if result.crash and attempt.crash:
        if result.crash.rule in of_devices or may_want_other_count(attempt.crash):
            return None
    elif not result.trained:
        return None
    return replace(
        result,
        findings=tuple(each for each in result.findings if each.rule not in of_devices),
        stand_ins=(*result.stand_ins, f"{attempt.settings.device_count} devices"),
    )
