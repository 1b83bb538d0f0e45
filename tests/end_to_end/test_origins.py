"""The command on the five faults that started the project."""

import pytest

from shapelint.errors import UserError
from shapelint.worker import Tier, best_tier

ORIGINS = {
    "origin-conv-moved-to-setup": ["`Conv_0`", "`conv`", "`setup`"],
    "origin-env-returns-list": ["`[16]` becomes `[1,16]`"],
    "origin-env-spec-vs-dataset": ["23 was 17 + 6 at init", "14 is 11 + 3 now"],
    "origin-groupnorm-version-skew": ["size 1"],
    "origin-stale-logdir-keras": ["variables.pkl"],
}

# One reads a checkpoint, and the other follows an axis through the project's own NumPy code.
UNDER_EACH_GUARD = ("origin-conv-moved-to-setup", "origin-env-returns-list")


def available(tier, monkeypatch):
    monkeypatch.setenv("SHAPELINT_GUARD", tier)
    try:
        return bool(best_tier())
    except UserError:
        return False


def assert_found(faulty, status, report):
    [finding] = report["findings"]
    assert status == 1
    assert faulty.names_the_cause(finding)
    return finding


@pytest.mark.parametrize(("name", "words"), ORIGINS.items())
def test_a_check_names_the_cause(case, monkeypatch, name, words):
    faulty = case(name)
    before = faulty.contents()
    tiers = Tier if name in UNDER_EACH_GUARD else [best_tier()]
    for tier in (tier for tier in tiers if available(tier, monkeypatch)):
        status, report = faulty.check("check", "--no-cache", "main.py")
        finding = assert_found(faulty, status, report)
        assert report["entries"][0]["guard"] == tier
        assert [word for word in words if word not in str(finding)] == []
        assert faulty.contents() == before


@pytest.mark.parametrize("name", ORIGINS)
def test_a_real_run_names_the_cause(case, name):
    faulty = case(name)
    assert_found(faulty, *faulty.check("run", "--strict", "main.py"))


@pytest.mark.parametrize("name", ORIGINS)
def test_the_fixed_twin_is_clean(case, name):
    status, report = case(name, "fixed").check("check", "--require-trace", "main.py")
    assert (status, report["findings"]) == (0, [])
