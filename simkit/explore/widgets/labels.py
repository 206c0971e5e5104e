"""Correcting a case's labels."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from simkit.explore.widgets.parts import WIDE, Panel, button, case_menu, follow, menu, say
from simkit.io.case_records import MAJORITY, MAX_OBJECTIONS, SENTIMENTS, Case, Stances
from simkit.io.cases import read_case
from simkit.report.display import paragraphs_html
from simkit.studies.reactions.labels import correct_case

FROM_COUNTS = (
    "The sentiment follows from the counts of comments, so change those. It is positive or "
    f"negative if that side holds {MAJORITY:.0%} of for plus against, and otherwise mixed."
)
NO_FILES = "Only cases in a folder of YAML files can be corrected here. Edit your table instead."


class LabelForm(widgets.VBox):
    """The fields of one case's labels. It keeps what was typed in it while other cases are open."""

    def __init__(self, seen: Case) -> None:
        self.seen, truth = seen, seen.reaction
        self.sentiment = menu("Sentiment", [("not known", None), *((s, s) for s in SENTIMENTS)])
        self.sentiment.value, self.sentiment.disabled = truth.sentiment, bool(truth.stances)
        stances = truth.stances.model_dump(by_alias=True) if truth.stances else {}
        self.counts = {
            side: widgets.BoundedIntText(
                count, max=10**6, description=side.capitalize(), layout={"width": "12em"}
            )
            for side, count in stances.items()
        }
        self.objections = widgets.Textarea(
            "\n".join(truth.objections or ()), description="Objections", rows=5, layout=WIDE
        )
        self.note = widgets.Text(description="Why", layout=WIDE)
        last = seen.correction
        reviews: list[Any] = [*(last.earlier or ()), last] if last else []
        history = (f"Reviewed by {r.by}, {r.date or 'undated'}. {r.note}" for r in reviews)
        rows = [
            say(seen.as_stimulus().text, f"Source: {seen.source or 'not given'}", *history),
            widgets.HBox([*self.counts.values(), self.sentiment], layout={"flex_flow": "row wrap"}),
            say(
                *[FROM_COUNTS] * bool(stances),
                f"List up to {MAX_OBJECTIONS} objections, one a line.",
            ),
        ]
        super().__init__([*rows, self.objections, self.note])
        if stances:
            follow(self._show_sentiment, *self.counts.values())

    @property
    def _stances(self) -> Stances | None:
        counts = {side: box.value for side, box in self.counts.items()}
        return Stances.model_validate(counts) if counts else None

    def _show_sentiment(self) -> None:
        stances = self._stances
        self.sentiment.value = stances.sentiment if stances and stances != Stances() else None

    @property
    def labels(self) -> dict[str, Any]:
        """The fields of a `Truth`, as the form has them."""
        before = self.seen.reaction
        labels = dict(before)
        if not self.counts:
            labels["sentiment"] = self.sentiment.value
        elif self._stances != before.stances:
            labels |= {"stances": self._stances, "sentiment": None, "polarization": None}
        if (listed := _lines(self.objections.value)) != _lines("\n".join(before.objections or ())):
            labels["objections"] = listed
        return labels

    @property
    def changed(self) -> bool:
        return self.labels != dict(self.seen.reaction)


def _lines(text: str) -> tuple[str, ...]:
    return tuple(line.strip() for line in text.split("\n") if line.strip())


def label_review(
    cases: Mapping[str, Case],
    files: Mapping[str, Path],
    on_save: Callable[[Case], object] = lambda case: None,
) -> widgets.Widget:
    """A form for correcting or confirming each case's labels, which it saves in the case's file.

    Args:
        cases: The cases, by id.
        files: The YAML file of each case that has one.
        on_save: Called with each case once it has been saved.
    """
    if not (own := {name: case for name, case in cases.items() if name in files}):
        return say(NO_FILES)
    case, holder, status = case_menu(own), widgets.VBox(), widgets.HTML()
    by, forms = widgets.Text(description="Your name"), dict[str, LabelForm]()

    def load() -> None:
        seen = read_case(files[case.value])
        if case.value not in forms or forms[case.value].seen != seen:
            forms[case.value] = LabelForm(seen)
        holder.children = [forms[case.value]]
        unsaved = [form.seen.subject for form in forms.values() if form.changed]
        status.value = paragraphs_html(f"Not saved yet: {subject}" for subject in unsaved)

    def save(correcting: bool) -> str:
        form, file = forms[case.value], files[case.value]
        if correcting and not form.changed:
            return "Nothing has changed, so nothing was saved. To say so, press Confirm as right."
        if form.changed and not correcting:
            return "You have changed the labels. Press Save the correction to keep that."
        if not by.value.strip():
            return "Give your name first: a review says who made it."
        on_save(correct_case(file, form.seen, form.labels, by.value, form.note.value))
        load()
        if correcting:
            return f"Saved in {file.name}. It counts once the run is scored again."
        return f"Saved in {file.name} as reviewed. It does not count as a correction."

    follow(load, case)
    actions = {"Save the correction": True, "Confirm as right": False}
    buttons = [button(name, partial(save, kind), status) for name, kind in actions.items()]
    return Panel("labels", case, holder, [by, *buttons], status)
