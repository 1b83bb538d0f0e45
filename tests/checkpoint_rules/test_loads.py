"""Loads in real traces. A sample names each file's load and cause in its comments."""

import re

import pytest

from interpreters import ALL
from shapelint.registry import load_rules
from tracing import lines_of, marked, trace

FUNCTIONAL = {
    "setup": "checkpoint-renamed",
    "resized": "checkpoint-shape",
    "unit": "checkpoint-size-one-axes",
    "wrapped": "checkpoint-renamed",
    "haiku": "checkpoint-renamed",
    "joined": "checkpoint-renamed",
    "optimizer": "checkpoint-incomplete",
    "warm": "checkpoint-not-restored",
    "best_30": "checkpoint-not-restored",
    "thrown": "checkpoint-not-restored",
    "dropped": "optimizer-state-dropped",
    "plain": "checkpoint-shape",
}
OBJECTS = ["default", "equinox", "assigned", "keras", "ninjax", "update", "hand", "merge"]
OBJECTS += ["policy", "state"]  # through the v1 API of Orbax


def about_checkpoints(result):
    return [each for each in result.findings if load_rules()[each.rule].family == "checkpoint"]


def check(result, sample, rules):
    """Each file has one finding, of its rule, that points at its load and its cause."""
    loads, causes = marked(sample, "load"), marked(sample, "cause")
    findings = about_checkpoints(result)
    told = {
        name: [each for each in findings if re.search(rf"[`/]{name}[.`]", each.message)]
        for name in rules
    }
    assert {name: [each.rule for each in found] for name, found in told.items()} == {
        name: [rule] for name, rule in rules.items()
    }
    assert len(findings) == len(rules)
    unshown = {
        name: {loads[name], causes.get(name, loads[name])} - set(lines_of(finding))
        for name, (finding,) in told.items()
    }
    assert {name: lines for name, lines in unshown.items() if lines} == {}
    return {name: finding for name, (finding,) in told.items()}


@pytest.mark.parametrize("python", ALL)
def test_faults_in_linen_and_haiku(samples, python):
    result = trace(samples, "functional.py", python=python)
    told = check(result, samples / "functional.py", FUNCTIONAL)
    assert "has `Dense_0` where the code now makes `proj`" in told["setup"].message
    assert "`@compact`" in told["setup"].notes[0]
    assert [edit.replacement for edit in told["haiku"].fix.edits] == ['"output"']
    assert "'best_'" in told["best_30"].help


def test_faults_in_models_that_hold_their_arrays(samples):
    result = trace(samples, "objects.py")
    check(result, samples / "objects.py", dict.fromkeys(OBJECTS, "checkpoint-shape"))


def test_a_real_run_finds_the_same_files(samples):
    result = trace(samples, "functional.py", real=True)
    assert sorted(each.rule for each in about_checkpoints(result)) == sorted(FUNCTIONAL.values())


@pytest.mark.parametrize("real", [False, True])
def test_right_loads_and_other_crashes_are_left_alone(samples, real):
    result = trace(samples, "innocent.py", real=real)
    assert about_checkpoints(result) == []
    assert result.raised[0] == "ScopeParamShapeError"  # so no scenario before those failed
