"""The panels of the explore notebook. Each returns a widget, and is handed all that it shows."""

from simkit.explore.widgets.cases import case_browser, opinion_graph
from simkit.explore.widgets.planning import forecast_form, power_sliders
from simkit.explore.widgets.review import label_review, match_review
from simkit.explore.widgets.threads import guessing_game, needs_text, thread_reader

__all__ = [
    "case_browser",
    "forecast_form",
    "guessing_game",
    "label_review",
    "match_review",
    "needs_text",
    "opinion_graph",
    "power_sliders",
    "thread_reader",
]
