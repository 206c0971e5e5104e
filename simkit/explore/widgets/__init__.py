"""The explorer and its panels. Each returns a widget, and is handed all that it shows."""

from simkit.explore.widgets.cases import case_browser, opinion_graph
from simkit.explore.widgets.explorer import explore, run_picker
from simkit.explore.widgets.game import guessing_game
from simkit.explore.widgets.labels import label_review
from simkit.explore.widgets.matches import match_review
from simkit.explore.widgets.planning import forecast_form, power_sliders
from simkit.explore.widgets.threads import needs_text, thread_reader
