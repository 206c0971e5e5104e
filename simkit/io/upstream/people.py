"""The people study's tables: Twin-2K-500, its mega-study, and the General Social Survey."""

import shutil
from pathlib import Path

import pandas as pd

from simkit.io.upstream.plain import r_columns

PROFILES = "data/processed/twin2k_flat.csv"
GSS = "data/gss_panel10_long.rda"
EXPORTS = ".dat/*/raw_data/response.csv"
ANSWERS = "mega_study_evaluation/*/test/*meta analysis individual level.csv"
FIGURES = "mega_study_evaluation/*/test/*meta analysis.csv"
RENAMED = {"default_eric": "defaults"}
# The manual's figures are for the other 18 studies.
LEFT_OUT = "hiring_algorithms"

GSS_PROFILE = "age sex race degree marital relig attend wrkstat polviews partyid"
GSS_ANSWERS = "cappun grass gunlaw abany trust fear owngun postlife happy"
# The lowest point of a question's scale is in the authors' scripts, and is 1 except for these.
LOWEST = {
    r"choice_target|target_behavior|percent_correct|scenario_.*_QI": 0,
    r"algo_knowledge|pref_control|strategization": 0,
    r"DV1$": 3,
    r"task 1 - attitude_change": -100,
    r"Father education": 10,
}


def profiles(checkout: Path, target: Path) -> None:
    table = pd.read_csv(checkout / PROFILES).rename(columns={"pid": "person"})
    table.sort_values("person").to_csv(target, index=False)


def surveys(checkout: Path, target: Path) -> None:
    """Each study's Qualtrics export, as it is."""
    target.mkdir()
    for file in checkout.glob(EXPORTS):
        study = file.parents[1].name
        shutil.copy(file, target / f"{RENAMED.get(study, study)}.csv")


def _of_every_study(checkout: Path, pattern: str) -> pd.DataFrame:
    files = {file.parents[1].name: file for file in sorted(checkout.glob(pattern))}
    return pd.concat(
        pd.read_csv(file).assign(study=RENAMED.get(study, study))
        for study, file in files.items()
        if study != LEFT_OUT
    )


def _answers(checkout: Path) -> pd.DataFrame:
    names = {"variable_name": "question", "TWIN_ID": "person"}
    rows = _of_every_study(checkout, ANSWERS).rename(columns=names).dropna(subset="person")
    keys = ["study", "question", "person"]
    wide = rows.astype({"person": int}).pivot_table("value", keys, "respondent_type")
    return wide[["human", "twin"]].dropna().reset_index()


def answers(checkout: Path, target: Path) -> None:
    """What each person and their twin answered."""
    _answers(checkout).to_csv(target, index=False)


def figures(checkout: Path, target: Path) -> None:
    """The authors' results for each question. Its scale's width follows from its accuracy."""
    names = {
        "variable name": "question",
        "sample size": "n",
        "correlation between the responses from humans vs. their twins": "correlation",
        "accuracy between humans vs. their twins": "accuracy",
    }
    kept = [*names.values(), "mean_human", "mean_twin", "std_human", "std_twin"]
    table = _of_every_study(checkout, FIGURES).rename(columns=names)[["study", *kept]]
    rows = _answers(checkout)
    errors = (rows["human"] - rows["twin"]).abs().groupby([rows["study"], rows["question"]]).mean()
    table = table.merge(errors.rename("error").reset_index())
    width = (table.pop("error") / (1 - table["accuracy"])).round()
    low = pd.Series(1.0, table.index).where(width.notna())
    for pattern, lowest in LOWEST.items():
        low[table["question"].str.match(pattern)] = lowest
    table.assign(scale_min=low, scale_max=low + width).to_csv(target, index=False)


def gss(checkout: Path, target: Path) -> None:
    """The people who were interviewed in 2010 and again in 2012."""
    asked = GSS_ANSWERS.split()
    rows = r_columns(checkout / GSS, ["firstid", "wave", *GSS_PROFILE.split(), *asked])
    first, second = (
        rows[rows["wave"] == n].set_index("firstid").drop(columns="wave") for n in (1, 2)
    )
    table = first.join(second[asked].dropna(how="all"), how="inner", rsuffix="_retest")
    table.index = pd.RangeIndex(1, len(table) + 1, name="person")
    table.to_csv(target)
