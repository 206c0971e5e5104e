"""The committed reports, in a real browser."""

import json

import pytest
from support.browser import read_offline
from support.inputs import ROOT

from simkit.report.glossary import Overview

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("run", sorted(ROOT.glob("outputs/reference/*")), ids=lambda run: run.name)
def test_a_reference_report_opens_offline(run):
    shown = read_offline(run / "report.html")
    assert Overview.of(json.loads((run / "manifest.json").read_text())).answer in shown
    assert str(ROOT) not in (run / "report.html").read_text()
