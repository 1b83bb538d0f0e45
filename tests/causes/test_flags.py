"""Sizes that come from two flags."""

from pathlib import Path

from tracing import trace

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/other_task"


def test_both_flags_are_shown_first_and_named_in_the_help():
    finding = trace(EXAMPLE, "train.py").crash
    flags = ["the flag `--env` is `'cheetah'`", "the flag `--dataset` is `'hopper'`"]
    assert [label.text for label in finding.causes[:2]] == flags
    assert finding.help.startswith("the flag `--env` and the flag `--dataset` lead to different")
