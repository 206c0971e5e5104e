"""The Twin-2K mega-study's own tables: what people and their LLM twins answered."""

from dataclasses import dataclass

import pandas as pd

from simkit.errors import InputError
from simkit.io.tables import read_table
from simkit.io.values import MISSING, numbers
from simkit.studies.people.data.loading import dataset

CREDIT = "Twin-2K-500 and its mega-study (Toubia, Peng and colleagues, 2025)"
GROUPS = {"gender": "Sex", "age": "Age", "political_affiliation": "Party"}
KEYS = ["study", "question"]


@dataclass(frozen=True)
class MegaStudy:
    """`answers` has a row for each question and person, `figures` one for each question.

    Both name the question in `task`. `profiles` is indexed by person.
    """

    answers: pd.DataFrame
    figures: pd.DataFrame
    profiles: pd.DataFrame
    left_out: int


def load_mega_study() -> MegaStudy:
    """The tables as they are: answers outside a question's published scale stay."""
    answers = _read("people/answers.csv.gz", [*KEYS, "person"], ["human", "twin"])
    figures = _read(
        "people/published.csv", KEYS, ["correlation", "accuracy", "scale_min", "scale_max"]
    )
    profiles = _read("people/profiles.csv", ["person"], [], list(GROUPS)).set_index("person")
    for table in (answers, figures):
        table["task"] = table["study"] + "/" + table["question"]
    path = dataset("people/answers.csv.gz")
    for column, known, other in [
        ("task", figures["task"], "published.csv"),
        ("person", profiles.index, "profiles.csv"),
    ]:
        for line, name in answers.loc[~answers[column].isin(known), column].items():
            raise InputError(f"{path}: line {line}: '{name}' has no row in {other}. Add one.")
    for name in profiles.columns:
        if name.endswith("score") or "score_" in name:
            profiles[name] = numbers(profiles[name], dataset("people/profiles.csv"))
        else:
            profiles[name] = profiles[name].mask(profiles[name].str.lower().isin(MISSING))
    complete = answers.dropna(subset=["human", "twin"])
    return MegaStudy(complete, figures, profiles, len(answers) - len(complete))


def _read(
    name: str, keys: list[str], numeric: list[str], others: list[str] | None = None
) -> pd.DataFrame:
    path = dataset(name)
    table = read_table(path, [*keys, *numeric, *(others or [])])
    for line in table.index[table.duplicated(keys)]:
        found = ", ".join(f"{key} '{table.at[line, key]}'" for key in keys)
        raise InputError(f"{path}: line {line}: an earlier row has {found} too. Keep one.")
    return table.assign(**{column: numbers(table[column], path) for column in numeric})
