"""Plots, tables and sentences. They show what `simkit.stats` computed, and decide nothing."""
