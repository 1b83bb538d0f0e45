import sys
from pathlib import Path

import pytest

from shapelint.registry import load_rules

SAMPLES = Path(__file__).parent / "samples"


@pytest.fixture
def house_rules(monkeypatch):
    """Install samples/house_rules.py as a plug-in, for this process and its children."""
    monkeypatch.syspath_prepend(SAMPLES)
    monkeypatch.setenv("PYTHONPATH", str(SAMPLES))
    load_rules.cache_clear()
    yield
    load_rules.cache_clear()
    sys.modules.pop("house_rules", None)
