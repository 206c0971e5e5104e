"""Plots, tables and sentences. They show what `simkit.stats` computed, and decide nothing."""

from simkit.report.display import VerdictBox, absent, bullets, say, show
from simkit.report.plots import add_legend, forest, interval_plot, panels
from simkit.report.sentences import label, plan_sentences, tally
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
    "contrast_table",
    "cost_table",
    "forest",
    "interval_plot",
    "interval_table",
    "label",
    "panels",
    "plan_sentences",
    "say",
    "show",
    "summary_table",
    "tally",
]
