"""Random questionnaires of all six types, written as four survey tools would write them."""

import csv
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyreadstat

TYPES = ["choice", "scale", "number", "multi", "rank", "text"]
LAYOUTS = ["qualtrics", "surveymonkey", "forms", "spss"]
THINGS = ["Bus", "Tram", "Bike", "Ferry", "Taxi", "Scooter", "Night train"]
SCALES = [
    ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"],
    ["Never", "Rarely", "Sometimes", "Often"],
    ["Not at all useful", "Slightly useful", "Very useful"],
    [str(point) for point in range(1, 8)],
    [str(point) for point in range(11)],
]
WORDS = ["late", "clean", "slow", "cheap", "warm", "busy", "quiet", "near", "safe", "dear", "new"]


class Asked(NamedTuple):
    name: str
    type: str
    options: list[str]
    appeal: np.ndarray
    dont_know: float

    @property
    def text(self):
        return f"What of matter {self.name[1:]}?"


def questionnaire(rng, count):
    """Each type comes once in every six questions."""
    asked = []
    for at, kind in enumerate(rng.permutation(np.resize(TYPES, count)), 1):
        options = [*map(str, rng.choice(THINGS, rng.integers(3, 5), replace=False))]
        options = SCALES[rng.integers(len(SCALES))] if kind == "scale" else options
        unsure = 0.1 * (kind in ("choice", "scale") and rng.random() < 0.3)
        asked.append(Asked(f"Q{at}", str(kind), options, rng.normal(0, 0.4, len(options)), unsure))
    return asked


def answers(asked, people, rng, ruined=None):
    """Positions for a choice or a scale, with -1 for don't know, and a column a box or a rank."""
    trait, table = rng.normal(size=people), {}
    for each in asked:
        count, bad = len(each.options), each is ruined
        liking = each.appeal + rng.gumbel(size=(people, count))
        liking[:, each.appeal.argmin()] += 3 * bad
        latent = 0.6 * trait + 0.8 * rng.normal(size=people) + 1.5 * bad
        table[each.name] = {
            "choice": liking.argmax(axis=1),
            "scale": np.digitize(latent, np.linspace(-1.3, 1.3, count - 1)),
            "number": np.round(np.exp(3.5 + 0.3 * latent)).astype(int),
            "multi": liking > 0.8,
            "rank": (-liking).argsort(axis=1).argsort(axis=1) + 1,
            "text": [" ".join(words) for words in rng.choice(WORDS, (people, 4))],
        }[each.type]
        if each.dont_know:
            table[each.name][rng.random(people) < each.dont_know] = -1
    return table


def _columns(each, given, layout):
    """Each column's part of the question, and its cells."""
    if each.type in ("choice", "scale"):
        return {"": np.array([*each.options, "Don't know"])[given]}
    if each.type == "multi" and layout == "forms":
        return {"": [", ".join(np.array(each.options)[row]) for row in given]}
    if each.type == "multi":
        marks = {"qualtrics": ["1"] * 7, "surveymonkey": each.options}.get(layout)
        pairs = zip(each.options, given.T, marks or each.options, strict=False)
        return {
            o: np.where(own, mark, "") if marks else own.astype(float) for o, own, mark in pairs
        }
    return dict(zip(each.options, given.T, strict=True)) if each.type == "rank" else {"": given}


def written(asked, table, layout, name):
    people = len(table[asked[0].name])
    parts = [
        (each, at, part, cells)
        for each in asked
        for at, (part, cells) in enumerate(_columns(each, table[each.name], layout).items(), 1)
    ]
    names = [f"{each.name}_{at}" if part else each.name for each, at, part, _ in parts]
    texts = [f"{each.text} - {part}" if part else each.text for each, _, part, _ in parts]
    if layout == "spss":
        frame = pd.DataFrame({"RespId": np.arange(people) + 1.0})
        frame = frame.join(pd.DataFrame({n: p[3] for n, p in zip(names, parts, strict=True)}))
        labels = {}
        for each in (each for each in asked if each.type in ("choice", "scale")):
            frame[each.name] = np.where(table[each.name] < 0, 98.0, table[each.name] + 1)
            labels[each.name] = dict(enumerate(each.options, 1)) | {98: "Don't know"}
        about = {"variable_value_labels": labels, "missing_ranges": {n: [98] for n in labels}}
        pyreadstat.write_sav(frame, f"{name}.sav", column_labels=["", *texts], **about)
        return f"{name}.sav"
    ids = np.arange(people) * 7 + 3_000_000_000
    first, header = {
        "qualtrics": (
            [f"R_{n:x}" for n in ids],
            [
                ["ResponseId", *names],
                ["Response ID", *texts],
                ['{"ImportId":"x"}'] * (len(parts) + 1),
            ],
        ),
        "surveymonkey": (
            ids,
            [
                ["Respondent ID", *(each.text if at == 1 else "" for each, at, *_ in parts)],
                ["", *(part or "Response" for _, _, part, _ in parts)],
            ],
        ),
        "forms": (
            [f"2025/03/{n % 28 + 1:02} 9:{n % 60:02}:00 AM" for n in ids],
            [["Timestamp", *(f"{e.text} [{part}]" if part else e.text for e, _, part, _ in parts)]],
        ),
    }[layout]
    with Path(f"{name}.csv").open("w", newline="") as file:
        csv.writer(file).writerows([*header, *zip(first, *(p[3] for p in parts), strict=True)])
    return f"{name}.csv"


def study(seed, questions, people, ruin=False):
    """The questions, two files of one population's answers, and the question that is ruined."""
    rng = np.random.default_rng([7, seed])
    asked, layout = questionnaire(rng, questions), LAYOUTS[seed % len(LAYOUTS)]
    closed = [each for each in asked if each.type != "text"]
    ruined = closed[rng.integers(len(closed))] if ruin else None
    human = written(asked, answers(asked, people, rng), layout, "human")
    panel = written(asked, answers(asked, people, rng, ruined), layout, "panel")
    return asked, human, panel, ruined
