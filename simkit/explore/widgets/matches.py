"""Correcting the judge's matches between predicted and real objections."""

from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from simkit.explore.widgets.parts import WIDE, Panel, button, case_menu, follow, menu, say
from simkit.io.case_records import MAX_OBJECTIONS, Case
from simkit.report.display import paragraphs_html
from simkit.studies.reactions.data.decisions import (
    MATCHED_TEXT,
    Key,
    is_withheld,
    read_decisions,
    save_decisions,
    with_matched,
)
from simkit.studies.reactions.metrics.judges import GivenJudge, match
from simkit.studies.reactions.metrics.scores import objection_scores

HOW = (
    "Tick each real objection that makes the same point as the predicted one. Saving records "
    "every box of a trial, and one saved trial is enough to count when the run is scored again. "
    "Review each predictor alike, and take the cases in order, or the comparison will be biased."
)
UNJUDGED = "This case has changed since the run. Score it again to see the judge's own matches."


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


def match_review(cases: Mapping[str, Case], trials: Sequence[Any], file: Path) -> widgets.Widget:
    """One trial's pairs of objections at a time, with a box for each.

    Args:
        cases: The cases, by id.
        trials: A reaction study's scored trials.
        file: The table in which decisions are saved.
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
    boxes, unsaved = dict[Key, widgets.Checkbox](), dict[Key, bool]()

    def chosen() -> Any:
        return listing.get((case.value, predictor.value, seed.value))

    def ticked() -> dict[Key, bool]:
        return {key: box.value for key, box in boxes.items()}

    def report() -> None:
        lines = ["This trial has no pair of objections to match."]
        if boxes:
            trial, own = chosen(), cases[case.value]
            matched = len(as_reviewed(trial, own, ticked()).notes["matched"])
            sizes = (
                len(trial.prediction.objections[:MAX_OBJECTIONS]),
                len(own.truth.objections or ()),
            )
            f1 = objection_scores(matched, *sizes)["objection_f1"]
            lines = [f"With these ticks, this trial's F1 is {f1:.3f}."]
            lines += [UNJUDGED] * (MATCHED_TEXT not in trial.notes)
        score.value = paragraphs_html(lines)
        waiting = f"{len(unsaved)} decisions are not saved yet. They stay while you change menus."
        status.value = paragraphs_html([waiting] * bool(unsaved))

    def on_tick(_: object) -> None:
        unsaved.update(ticked())
        report()

    def load() -> None:
        boxes.clear()
        decisions, rows = read_decisions(file) | unsaved, dict[str, list[widgets.Checkbox]]()
        ticks = ticks_of(chosen(), cases[case.value], decisions) if chosen() else {}
        for key, same in ticks.items():
            _, ours, theirs = key
            # JupyterLab would typeset what lies between two dollar signs in a description.
            text = theirs.replace("\\", "\\\\").replace("$", "\\$")
            boxes[key] = widgets.Checkbox(same, description=text, indent=False, layout=WIDE)
            boxes[key].observe(on_tick, "value")
            rows.setdefault(ours, []).append(boxes[key])
        sheet.children = [
            widgets.VBox([widgets.HTML(paragraphs_html([], f"Predicted: {ours}")), *own])
            for ours, own in rows.items()
        ]
        report()

    def save() -> str:
        if not (decisions := dict(unsaved) or ticked()):
            return "There is nothing to save."
        save_decisions(file, decisions)
        unsaved.clear()
        return f"Saved {len(decisions)} decisions in {file.name}. Score the run again to use them."

    follow(load, case, predictor, seed)
    rows: list[Any] = [say(HOW), [case, predictor, seed], sheet, score]
    return Panel("matches", *rows, button("Save the ticks", save, status), status, refresh=load)
