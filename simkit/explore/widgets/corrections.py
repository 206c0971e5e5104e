"""Correcting a reaction study's labels and its judge's matches, and scoring it again."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from functools import cache, partial
from itertools import chain, count, product
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import numpy as np
import pandas as pd

from simkit.core.rescoring import rescore
from simkit.core.run import Results
from simkit.explore.sources import JUDGED
from simkit.explore.widgets.parts import (
    WIDE,
    Panel,
    button,
    case_menu,
    follow,
    menu,
    say,
    verdict_html,
)
from simkit.io.case_records import MAJORITY, MAX_OBJECTIONS, SENTIMENTS, Case, Stances
from simkit.io.cases import read_case
from simkit.report.display import paragraphs_html, table_html
from simkit.report.sentences import some
from simkit.settings import resolve
from simkit.studies.reactions.data.decisions import (
    MATCHED_TEXT,
    Key,
    is_withheld,
    read_decisions,
    save_decisions,
    with_matched,
)
from simkit.studies.reactions.labels import correct_case
from simkit.studies.reactions.metrics.judges import GivenJudge, match
from simkit.studies.reactions.metrics.scores import objection_scores

FROM_COUNTS = (
    "The sentiment follows from the counts of comments, so change those. It is positive or "
    f"negative if that side holds {MAJORITY:.0%} of for plus against, and otherwise mixed."
)
NO_FILES = "Only cases in a folder of YAML files can be corrected here. Edit your table instead."

HOW_TO_MATCH = (
    "Tick each real objection that makes the same point as the predicted one. Saving records "
    "every box of a trial, and one saved trial is enough to count when the run is scored again. "
    "Review each predictor alike, and take the cases in order, or the comparison will be biased."
)
UNJUDGED = "The judge has not seen every objection here. Score the run again for its decisions."

HOW_TO_RESCORE = (
    "This scores the stored predictions against the cases as they are now, with your saved "
    "decisions in place of the judge's. It first saves any ticks that are not saved yet. No "
    "predictor runs. The new run is saved in {usual}, or under a number if another run is there."
)
KEYS = ["predictor", "metric"]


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
                *([FROM_COUNTS] if stances else []),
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
    forms: dict[str, LabelForm] | None = None,
) -> widgets.Widget:
    """A form for correcting or confirming each case's labels, which it saves in the case's file.

    Args:
        cases: The cases, by id.
        files: The YAML file of each case that has one.
        on_save: Called with each case once it has been saved.
        forms: Gets the form of each case that is opened, with whatever is not saved.
    """
    if not (editable := {name: case for name, case in cases.items() if name in files}):
        return say(NO_FILES)
    case, holder, status = case_menu(editable), widgets.VBox(), widgets.HTML()
    by, forms = widgets.Text(description="Your name"), {} if forms is None else forms

    def load() -> None:
        seen = read_case(files[case.value])
        if case.value not in forms or forms[case.value].seen != seen:
            forms[case.value] = LabelForm(seen)
        holder.children = [forms[case.value]]
        unsaved = [form.seen.subject for form in forms.values() if form.changed]
        status.value = paragraphs_html(f"Not saved yet: {subject}" for subject in unsaved)

    def save(correcting: bool) -> str:
        form, file = forms[case.value], files[case.value]
        last, name = form.seen.correction, by.value.strip()
        # As on the second click of a double click.
        is_repeat = last and (last.by, last.date) == (name, date.today()) and not form.note.value
        if form.changed or not is_repeat:
            if correcting and not form.changed:
                return (
                    "Nothing has changed, so nothing was saved. To say so, press Confirm as right."
                )
            if form.changed and not correcting:
                return "You have changed the labels. Press Save the correction to keep that."
            if not name:
                return "Give your name first: a review says who made it."
            on_save(correct_case(file, form.seen, form.labels, name, form.note.value))
            load()
        if forms[case.value].seen.corrected:
            return f"Saved in {file.name}. Its corrections count once the run is scored again."
        return f"Saved in {file.name} as reviewed. It does not count as a correction."

    follow(load, case)
    actions = {"Save the correction": True, "Confirm as right": False}
    buttons = [button(name, partial(save, kind), status) for name, kind in actions.items()]
    return Panel("labels", case, holder, [by, *buttons], status)


def ticks_of(trial: Any, case: Case, decisions: Mapping[Key, bool]) -> dict[Key, bool]:
    """Whether each pair of the trial matches: as a user decided, or else as the judge did."""
    judged = {(case.id, *pair) for pair in trial.notes.get(MATCHED_TEXT, ())}
    listed = (trial.prediction.objections or ())[:MAX_OBJECTIONS]
    keys = product([case.id], listed, case.truth.objections or ())
    return {key: decisions.get(key, key in judged) for key in keys}


def as_reviewed(trial: Any, case: Case, decisions: Mapping[Key, bool]) -> Any:
    """The trial with those ticks as its matches, one to one, on the case as it is now."""
    if trial.error:
        return trial
    judge = GivenJudge({key[1:]: same for key, same in ticks_of(trial, case, decisions).items()})
    listed, true = (trial.prediction.objections or ())[:MAX_OBJECTIONS], case.truth.objections or ()
    return with_matched(trial, match(listed, true, judge), true)


def match_review(
    cases: Mapping[str, Case], trials: Sequence[Any], file: Path, unsaved: dict[Key, bool]
) -> widgets.Widget:
    """One trial's pairs of objections at a time, with a box for each.

    Args:
        cases: The cases, by id.
        trials: A reaction study's scored trials.
        file: The table in which decisions are saved.
        unsaved: Holds the decisions that have been made and not saved.
    """
    listing = {
        (trial.case, trial.predictor, trial.seed): trial
        for trial in trials
        if not trial.error and trial.prediction.objections and not is_withheld(trial)
    }
    if not listing:
        return say("This run has no objections to match, or withheld their text.")
    shown = {name: cases[name] for name, _, _ in listing}
    case = case_menu({n: c for n, c in shown.items() if c.truth.objections} or shown)
    predictor = menu("Predictor", (key[1] for key in listing))
    seed = menu("Seed", (key[2] for key in listing))
    sheet, score, status = widgets.VBox(), widgets.HTML(), widgets.HTML()
    boxes = dict[Key, widgets.Checkbox]()

    def chosen() -> Any:
        return listing.get((case.value, predictor.value, seed.value))

    def ticked() -> dict[Key, bool]:
        return {key: box.value for key, box in boxes.items()}

    def report() -> None:
        lines = ["This trial has no pair of objections to match."]
        if boxes:
            trial, opened = chosen(), cases[case.value]
            matched = len(as_reviewed(trial, opened, ticked()).notes["matched"])
            sizes = (
                len(trial.prediction.objections[:MAX_OBJECTIONS]),
                len(opened.truth.objections or ()),
            )
            f1 = objection_scores(matched, *sizes)["objection_f1"]
            lines = [f"With these ticks, this trial's F1 is {f1:.3f}."]
            if {*(opened.truth.objections or ())} - {*trial.notes[JUDGED]}:
                lines.append(UNJUDGED)
        score.value = paragraphs_html(lines)
        waiting = f"{len(unsaved)} decisions are not saved yet. They stay while you change menus."
        status.value = paragraphs_html([waiting] if unsaved else [])

    def on_tick(own: Mapping[Key, widgets.Checkbox], _: object) -> None:
        """While the kernel is busy, a click can reach a sheet that is about to be replaced."""
        unsaved.update({key: box.value for key, box in own.items()})
        (report if own is boxes else load)()

    def load() -> None:
        nonlocal boxes
        boxes = {}
        decisions, rows = read_decisions(file) | unsaved, dict[str, list[widgets.Checkbox]]()
        decided = ticks_of(chosen(), cases[case.value], decisions) if chosen() else {}
        for key, same in decided.items():
            _, ours, theirs = key
            # JupyterLab would typeset what lies between two dollar signs in a description.
            text = theirs.replace("\\", "\\\\").replace("$", "\\$")
            if not (same or key in decisions or theirs in chosen().notes[JUDGED]):
                text += " (not judged yet)"
            boxes[key] = widgets.Checkbox(same, description=text, indent=False, layout=WIDE)
            boxes[key].observe(partial(on_tick, boxes), "value")
            rows.setdefault(ours, []).append(boxes[key])
        sheet.children = [say(f"Post: {cases[case.value].subject}")] + [
            widgets.VBox([widgets.HTML(paragraphs_html([], f"Predicted: {ours}")), *ticks])
            for ours, ticks in rows.items()
        ]
        report()

    def save() -> str:
        if not (decisions := unsaved | ticked()):
            return "There is nothing to save."
        save_decisions(file, decisions)
        unsaved.clear()
        count = len(read_decisions(file))
        return f"Saved. {file.name} holds {count} decisions. Score the run again to use them."

    follow(load, case, predictor, seed)
    rows: list[Any] = [say(HOW_TO_MATCH), [case, predictor, seed], sheet, score]
    return Panel("matches", *rows, button("Save the ticks", save, status), status, refresh=load)


def moved_estimates(before: Results, after: Results) -> pd.DataFrame:
    """The estimates that differ between two scorings of the same predictions."""
    both = before.summary[[*KEYS, "estimate"]].merge(after.summary, "outer", KEYS)
    both = both.rename(columns={"estimate_x": "before", "estimate_y": "after"})
    moved = both[~np.isclose(both["before"], both["after"], equal_nan=True)]
    moved = after.glossary.labelled(moved)
    return moved.assign(metric=moved["label"])[[*KEYS, "before", "after"]]


def score_again(
    run: Results, decisions: str, ticks: dict[Key, bool], forms: Mapping[str, LabelForm]
) -> Panel:
    """A button that scores `run` again, saves the result as a new run, and shows what moved.

    `ticks` and `forms` hold what the other panels have not saved.
    """
    usual = f"outputs/{run.notebook}/{run.folder.name if run.folder else 'interactive'}-corrected"
    status, result = widgets.HTML(), widgets.HTML()

    @cache  # pressing the button again replaces this run's own result, and no other's
    def own_folder() -> str:
        names = chain([usual], (f"{usual}-{number}" for number in count(2)))
        return next(name for name in names if not resolve(name).exists())

    def score() -> str:
        if edited := [form.seen.subject for form in forms.values() if form.changed]:
            return f"⚠ Under Correct a case, first save or undo your changes to: {some(edited)}."
        result.value, first = (
            "",
            f"Your {len(ticks)} unsaved decisions were saved. " if ticks else "",
        )
        if ticks:
            save_decisions(resolve(decisions), ticks)
            ticks.clear()
        again = rescore(
            run, run.kind, {"decisions": decisions} if resolve(decisions).exists() else {}
        )
        again.save(folder := own_folder())
        moved = moved_estimates(run, again)
        result.value = table_html(moved) if len(moved) else paragraphs_html(["No estimate moved."])
        result.value += verdict_html(again)
        return f"{first}Saved in {folder}."

    how = say(HOW_TO_RESCORE.format(usual=usual))
    return Panel("again", how, button("Score again", score, status), status, result)
