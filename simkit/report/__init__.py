"""Plots, tables and sentences. They show what `simkit.stats` computed, and decide nothing."""

from simkit.report.display import VerdictBox, absent, bullets, say, show
from simkit.report.figures import add_legend, panels
from simkit.report.plots import forest, interval_plot, with_margin
from simkit.report.sentences import claim, plan_sentences, tally, with_interval
from simkit.report.tables import (
    chance_table,
    contrast_table,
    cost_table,
    interval_table,
    summary_table,
)

__all__ = [
    "VerdictBox",
    "absent",
    "add_legend",
    "bullets",
    "chance_table",
    "claim",
    "contrast_table",
    "cost_table",
    "forest",
    "interval_plot",
    "interval_table",
    "panels",
    "plan_sentences",
    "say",
    "show",
    "summary_table",
    "tally",
    "with_interval",
    "with_margin",
]
