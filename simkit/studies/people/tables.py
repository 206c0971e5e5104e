"""Tables of the people study, as a reader wants them."""

from collections.abc import Collection, Sequence

import pandas as pd

from simkit.report.sentences import label, with_interval


def _cells(summary: pd.DataFrame) -> list[str]:
    rows = summary[["estimate", "low", "high"]].itertuples(index=False)
    return [with_interval(*row).replace(" ", "\n", 1).replace(", ", ",\u00a0") for row in rows]


def _spent(values: pd.Series, places: int = 0) -> pd.Series:
    return values.map(lambda value: "not known" if pd.isna(value) else f"{value:,.{places}f}")


def _wide(long: pd.DataFrame, index: list[str], columns: str, cells: Sequence) -> pd.DataFrame:
    """A pivot that keeps the order in which things first appear."""
    wide = long.assign(cell=cells).pivot(index=index, columns=columns, values="cell")
    order = long[index].drop_duplicates().set_index(index).index
    return wide.reindex(index=order, columns=long[columns].unique()).rename_axis(columns=None)


def marked(table: pd.DataFrame, informed: Collection[str]) -> pd.DataFrame:
    """The table with a † after each predictor that saw other people's answers."""
    marks = {name: f"{name}\u00a0†" for name in informed}
    return table.replace({"predictor": marks}) if marks and len(table) else table


def terms(costs: pd.DataFrame) -> pd.DataFrame:
    """Who saw other people's answers, and what a trial cost each."""
    return pd.DataFrame(
        {
            "predictor": costs["predictor"],
            "saw other people's answers": costs["saw_answers"].map({True: "yes †", False: "no"}),
            "calls": _spent(costs["calls"], 1),
            "prompt tokens": _spent(costs["prompt_tokens"]),
            "thinking tokens": _spent(costs["thinking_tokens"]),
            "seconds": _spent(costs["seconds"], 2),
            "trials": costs["trials"],
            "failed": costs["failed"],
        }
    )


def scores(summary: pd.DataFrame, costs: pd.DataFrame, metrics: Sequence[str]) -> pd.DataFrame:
    """A row for each predictor, with its cost. † marks one that saw other people's answers."""
    defined = set(summary.dropna(subset="estimate")["metric"])
    rows = summary[summary["metric"].isin(defined.intersection(metrics))]
    if rows.empty:
        return rows
    # A metric that some tasks lack rests on fewer people, and says so.
    most = summary["n"].max()
    counts = [f"\nn = {n:,}" if 0 < n < most else "" for n in rows["n"]]
    cells = [cell + count for cell, count in zip(_cells(rows), counts, strict=True)]
    wide, spent = _wide(rows, ["predictor"], "metric", cells), costs.set_index("predictor")
    wide = wide.rename(columns=label)
    wide["tokens"] = _spent(spent["prompt_tokens"] + spent["output_tokens"])
    wide["seconds"] = _spent(spent["seconds"], 2)
    return wide.rename(
        index=lambda n: n + "\u00a0†" * int(spent.at[n, "saw_answers"])
    ).reset_index()


def per_task(by_task: pd.DataFrame, metric: str) -> pd.DataFrame:
    """One metric, with a row for each task and a column for each predictor."""
    rows = by_task[by_task["metric"] == metric]
    wide = _wide(rows, ["task"], "predictor", rows["value"].tolist())
    return wide.rename(columns=lambda name: name.replace("_", "_\u200b")).reset_index()


def retest(table: pd.DataFrame) -> pd.DataFrame:
    """Raw accuracy, the ceiling and the normalised score, side by side."""
    if table.empty:
        return table
    cells = [cell.replace("\n", " ") for cell in _cells(table)]
    wide = _wide(table, ["task", "predictor", "n"], "metric", cells).reset_index()
    return wide.rename(columns={"accuracy": "raw accuracy", "ceiling": "ceiling (own retest)"})


def states(people: pd.DataFrame, count: int = 5) -> pd.DataFrame:
    """The first people drawn, a task at a time: not the ones that read best."""
    if people.empty:
        return people
    turn = people.groupby("task").cumcount().sort_values(kind="stable")
    rows = people.loc[turn.index[:count]]

    def listed(parts: dict[str, object]) -> str:
        return "\n".join(f"{name}: {value}" for name, value in parts.items())

    return pd.DataFrame(
        {
            "task": (rows["task"] + "\n" + rows["arm"]).str.strip(),
            "profile": rows["profile"],
            "inferred state": rows["inferred"].map(listed),
            "updated state": rows["updated"].map(listed),
            "prediction": [
                listed({o: f"{p:.0%}" for o, p in odds.items()}) for odds in rows["odds"]
            ],
            "answer": rows["answer"],
        }
    )


def plan(needed: pd.DataFrame, unit: str) -> pd.DataFrame:
    """The result of `plan_gain`."""
    return pd.DataFrame(
        {
            "predictor": needed["predictor"],
            "sd of the difference": needed["sd"],
            f"{unit} needed as the primary": needed["alone"].map("{:,}".format),
            "among the others": needed["in_family"].map("{:,}".format),
        }
    )
