"""Correcting a case's labels, and the judge's decisions."""

from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import ipywidgets as widgets

from simkit.explore.widgets.parts import WIDE, button, case_menu, follow, menu, panel
from simkit.io.case_records import MAX_OBJECTIONS, SENTIMENTS, Case
from simkit.io.cases import read_case
from simkit.report.display import paragraphs_html
from simkit.studies.reactions.data.decisions import read_decisions, save_decisions
from simkit.studies.reactions.data.review import correct_case

STANCES = ("for", "against", "neutral")


def label_review(cases: Mapping[str, Case], files: Mapping[str, Path]) -> widgets.Widget:
    """Sentiment and polarization follow from the stances, where a case has those."""
    if not (own := {name: case for name, case in cases.items() if name in files}):
        return widgets.HTML(paragraphs_html(["Only cases in YAML files can be corrected here."]))
    case, about, status = case_menu(own), widgets.HTML(), widgets.HTML()
    sentiment = menu("Sentiment", [None, *SENTIMENTS])
    counts = {s: widgets.BoundedIntText(max=10**6, description=s.capitalize()) for s in STANCES}
    objections = widgets.Textarea(description="Objections", rows=5, layout=WIDE)
    by, note = widgets.Text(description="Your name"), widgets.Text(description="Why", layout=WIDE)

    def load() -> None:
        seen = own[case.value] = read_case(files[case.value])
        truth = seen.reaction.model_dump(by_alias=True)
        lines = [seen.as_stimulus().text, f"Source: {seen.source or 'not given'}"]
        about.value = paragraphs_html(lines)
        sentiment.value, sentiment.disabled = truth["sentiment"], bool(truth["stances"])
        for side, box in counts.items():
            box.value, box.disabled = (truth["stances"] or {}).get(side, 0), not truth["stances"]
        objections.value, note.value, status.value = "\n".join(truth["objections"] or ()), "", ""

    def save() -> str:
        if not by.value.strip():
            return "Give your name first: a correction says who made it."
        seen = own[case.value]
        truth = seen.reaction.model_dump(by_alias=True) | {"sentiment": sentiment.value}
        if truth["stances"]:
            stances = {side: box.value for side, box in counts.items()}
            truth |= {"stances": stances, "sentiment": None, "polarization": None}
        listed = [line for line in objections.value.split("\n") if line.strip()]
        truth["objections"] = listed if listed or truth["objections"] is not None else None
        correct_case(files[case.value], seen, truth, by.value, note.value)
        load()
        return f"Saved in {files[case.value].name}. Run the study again to use it."

    follow(load, case)
    rows: list[Any] = [case, about, [*counts.values(), sentiment], objections, note]
    return panel("labels", *rows, [by, button("Save the correction", save, status)], status)


def match_review(cases: Mapping[str, Case], trials: Sequence[Any], file: Path) -> widgets.Widget:
    """One trial's pairs of objections. A tick starts as the judge's decision, or a saved one."""
    listing = {
        (trial.case, trial.predictor, trial.seed): trial
        for trial in trials
        if not trial.error and trial.prediction.objections and cases[trial.case].reaction.objections
    }
    if not listing:
        return widgets.HTML(paragraphs_html(["This run has no objections to match."]))
    case = case_menu({name: cases[name] for name, _, _ in listing})
    predictor, seed = (
        menu("Predictor", (k[1] for k in listing)),
        menu("Seed", (k[2] for k in listing)),
    )
    sheet, status = widgets.VBox(), widgets.HTML()
    ticks: dict[tuple[str, str, str], widgets.Checkbox] = {}

    def load() -> None:
        ticks.clear()
        rows, saved = [], read_decisions(file)
        trial = listing.get((case.value, predictor.value, seed.value))
        predicted = trial.prediction.objections[:MAX_OBJECTIONS] if trial else ()
        true = cases[case.value].reaction.objections or ()
        for (i, ours), (j, theirs) in product(enumerate(predicted), enumerate(true)):
            if not j:
                rows.append(widgets.HTML(paragraphs_html([], f"Predicted: {ours}")))
            pair = (case.value, ours, theirs)
            same = bool(trial) and [i, j] in getattr(trial, "notes", {}).get("matched", [])
            same = saved.get(pair, same)
            rows.append(box := widgets.Checkbox(same, description=theirs, layout=WIDE))
            ticks[pair] = box
        sheet.children, status.value = rows, ""

    def save() -> str:
        if ticks:
            save_decisions(file, {pair: box.value for pair, box in ticks.items()})
        return (
            f"Saved {len(ticks)} pairs in {file.name}, which the audit takes as `labelled_pairs`."
        )

    follow(load, case, predictor, seed)
    return panel(
        "matches", [case, predictor, seed], sheet, button("Save these", save, status), status
    )
