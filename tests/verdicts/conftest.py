import sys

import pytest


@pytest.fixture(autouse=True)
def small_forests(monkeypatch):
    """Few of these tests read an AUC, and growing its trees is most of a thread study's time."""
    import simkit.stats  # noqa: F401

    monkeypatch.setattr(sys.modules["simkit.stats.separation"], "TREES", 10)
