"""Tables of the people study, as a reader wants them."""

from collections.abc import Collection, Sequence

import pandas as pd

from simkit.report.tables import amounts, cost_table, interval_table, pivot


def marked(table: pd.DataFrame, informed: Collection[str]) -> pd.DataFrame:
    """The table with a † after each predictor that saw other people's answers."""
    marks = {name: f"{name}\u00a0†" for name in informed}
    return table.replace({"predictor": marks}) if marks and len(table) else table


def terms(costs: pd.DataFrame) -> pd.DataFrame:
    """Who saw other people's answers, and what a trial cost each."""
    seen = costs["saw_answers"].map({True: "yes †", False: "no"})
    shown = cost_table(costs.drop(columns=["saw_answers", "output_tokens", "replies_cut"]))
    shown.insert(1, "saw other people's answers", seen)
    return shown


def scores(summary: pd.DataFrame, costs: pd.DataFrame, metrics: Sequence[str]) -> pd.DataFrame:
    """A row for each predictor, with its cost. † marks one that saw other people's answers."""
    defined = set(summary.dropna(subset="estimate")["metric"])
    rows = summary[summary["metric"].isin(defined.intersection(metrics))]
    if rows.empty:
        return rows
    wide, spent = interval_table(rows).set_index("predictor"), costs.set_index("predictor")
    wide["tokens"] = amounts(spent["prompt_tokens"] + spent["output_tokens"])
    wide["seconds"] = amounts(spent["seconds"], 2)
    return marked(wide.reset_index(), list(spent.index[spent["saw_answers"]]))


def per_task(by_task: pd.DataFrame, metric: str) -> pd.DataFrame:
    """One metric, with a row for each task and a column for each predictor."""
    rows = by_task[by_task["metric"] == metric]
    wide = pivot(rows, rows["value"], ["task"], "predictor")
    return wide.rename(columns=lambda name: name.replace("_", "_\u200b"))


def retest(table: pd.DataFrame) -> pd.DataFrame:
    """Raw accuracy, the ceiling and the normalised score, side by side."""
    if table.empty:
        return table
    wide = interval_table(table, ["task", "predictor", "n"])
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
