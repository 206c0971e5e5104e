"""Experiments and polls, with the predictions that other researchers published for them."""

import json
from pathlib import Path

import pandas as pd

from simkit.io.upstream.plain import r_columns

UPWORTHY = "data/processed/upworthy_clean.parquet"
HEWITT = "code/output/processed_data/df_{}.rds"
# The tests behind the manual's figures. None is from the weeks whose randomisation is in doubt.
UPWORTHY_TESTS = Path(__file__).with_name("upworthy-tests.csv.gz")
MEISTER_SETS = ("globalvalues", "nytimes", "opinionqa")
# The steering methods and groups that the authors' leaderboard averages over.
MEISTER_STEERING = ("task1", "task3_easy_hard")
MEISTER_GROUPS = ("0", "1", "2", "Democrat", "Republican", "Female", "Male", "Black", "White")


def upworthy(checkout: Path, target: Path) -> None:
    """The listed tests, each with its one listed image. Repeats are added up."""
    names = {"clickability_test_id": "test", "test_week": "week", "eyecatcher_id": "image"}
    rows = pd.read_parquet(checkout / UPWORTHY).rename(columns=names)
    rows = rows.merge(pd.read_csv(UPWORTHY_TESTS))
    arms = rows.groupby(["test", "week", "headline"], as_index=False)[
        ["impressions", "clicks"]
    ].sum()
    arms.assign(headline=arms["headline"].str.strip()).to_csv(target, index=False)


def _unnested(file: Path, nested: str, others: list[str]) -> pd.DataFrame:
    """The rows on all participants and no single hypothesis, with their nested tables laid out."""
    rows = r_columns(file, [*others, "hypothesis", "participants", nested])
    rows = rows[rows["hypothesis"].isna() & (rows["participants"] == "all")].dropna(subset=nested)
    return pd.concat(
        pd.DataFrame(row[nested]).assign(**{name: row[name] for name in others})
        for row in rows.to_dict("records")
    )


def hewitt(checkout: Path, target: Path) -> None:
    """Each measured effect, with a column for each model's prediction of it."""
    keys = ["study", "outcome.name", "reference_condition"]
    real = _unnested(checkout / HEWITT.format("experiments"), "df_reg", [*keys, "N_regression"])
    predicted = _unnested(checkout / HEWITT.format("predictions"), "df_llm", [*keys, "model"])
    keys.append("condition.name")
    wide = predicted.pivot(index=keys, columns="model", values="prediction").reset_index()
    real.merge(wide, how="left", on=keys).round(6).to_csv(target, index=False)


def meister(checkout: Path, target: Path) -> None:
    """A line for each model, method, group and question, with real and predicted shares."""
    rows = []
    for file in sorted(checkout.glob("results/*/*/*/*/**/*.json")):
        dataset, method, model, steering, *rest = file.relative_to(checkout / "results").parts
        if dataset in MEISTER_SETS and steering in MEISTER_STEERING and file.stem in MEISTER_GROUPS:
            about = {"dataset": dataset, "method": method, "model": model, "steering": steering}
            about |= {"wave": "".join(rest[:-2]), "group_var": rest[-2], "group": file.stem}
            for question, found in json.loads(file.read_bytes()).items():
                sides = {"human": "expected_results", "predicted": "avg_actual_results"}
                shares = {side: found.get(key) for side, key in sides.items()}
                rows.append(about | {"question": question} | shares)
    pd.DataFrame(rows).to_json(target, orient="records", lines=True, double_precision=5)
