"""The panels of the explore notebook. Each returns a widget, and is handed all that it shows."""

from simkit.explore.widgets.cases import case_browser, opinion_graph
from simkit.explore.widgets.planning import forecast_form, power_sliders
from simkit.explore.widgets.review import label_review, match_review
from simkit.explore.widgets.threads import guessing_game, needs_text, thread_reader
