"""Tables for papers and messages, in which text stays text."""

import re
from collections.abc import Iterable

import pandas as pd

from simkit.report.sentences import label, number, with_interval

_DETAILS = [
    "p",
    "primary",
    "direction",
    "margin",
    "low90",
    "high90",
    "sd",
    "cases_needed",
    "clusters",
]
_LATEX = {c: f"\\{c}" for c in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": "$<$",
    ">": "$>$",
    "|": "$|$",
    "[": "{[}",
    "−": "$-$",
    "ρ": r"$\rho$",
    "δ": r"$\delta$",
    "κ": r"$\kappa$",
    "\n": " ",
}


def for_readers(table: pd.DataFrame) -> pd.DataFrame:
    """Rounded text, with each interval beside its estimate, and less a contrast's workings."""
    shown = table.dropna(axis="columns", how="all") if len(table) else table
    if "warning" in shown and not shown["warning"].any():
        shown = shown.drop(columns="warning")
    if "p_adjusted" in shown:
        rates = [name for name in shown if name.endswith("failure_rate")]
        unused = [] if shown[rates].fillna(0).to_numpy().any() else rates
        shown = shown.drop(columns=[*_DETAILS, *unused], errors="ignore")
    value = next((n for n in ("estimate", "difference", "cliffs_delta") if n in shown), None)
    if value and {"low", "high"} <= set(shown):
        cells = list(map(with_interval, shown[value], shown["low"], shown["high"]))
        shown = shown.assign(**{value: cells}).drop(columns=["low", "high"])
        shown = shown.rename(columns={value: f"{value} [95% CI]"})
    if "metric" in shown:
        shown = shown.assign(metric=shown["metric"].map(label))
    text = shown.convert_dtypes().astype(object)
    return text.map(
        lambda v: "n/a" if pd.isna(v) else number(v) if isinstance(v, float) else str(v)
    ).rename(columns=label)


def markdown(table: pd.DataFrame) -> str:
    def row(cells: Iterable[str]) -> str:
        plain = (re.sub(r"([\\|`*_<>&$]|\](?=[(\[]))", r"\\\1", " ".join(c.split())) for c in cells)
        return f"| {' | '.join(plain)} |\n"

    return (
        row(table.columns) + "|---" * table.shape[1] + "|\n" + "".join(map(row, table.to_numpy()))
    )


def latex(table: pd.DataFrame) -> str:
    """A `tabular`, which needs the booktabs package."""

    def escaped(text: str) -> str:
        return text.translate(str.maketrans(_LATEX))

    return str(table.map(escaped).rename(columns=escaped).to_latex(index=False))


FORMS = {".md": markdown, ".tex": latex}
