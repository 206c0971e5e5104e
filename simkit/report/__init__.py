"""Plots, tables and sentences. They show what `simkit.stats` computed, and decide nothing."""

from simkit.report.display import VerdictBox as VerdictBox
from simkit.report.display import absent as absent
from simkit.report.display import bullets as bullets
from simkit.report.display import say as say
from simkit.report.display import show as show
from simkit.report.figures import add_legend as add_legend
from simkit.report.figures import panels as panels
from simkit.report.plots import forest as forest
from simkit.report.plots import interval_plot as interval_plot
from simkit.report.plots import with_margin as with_margin
from simkit.report.sentences import claim as claim
from simkit.report.sentences import plan_sentences as plan_sentences
from simkit.report.sentences import tally as tally
from simkit.report.sentences import with_interval as with_interval
from simkit.report.tables import chance_table as chance_table
from simkit.report.tables import contrast_table as contrast_table
from simkit.report.tables import cost_table as cost_table
from simkit.report.tables import interval_table as interval_table
from simkit.report.tables import summary_table as summary_table

__all__ = sorted(name for name, value in vars().items() if callable(value))
