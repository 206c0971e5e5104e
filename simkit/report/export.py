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
    "±": r"$\pm$",
    "†": r"\dag{}",
    "→": r"$\rightarrow$",
    "\u00a0": "~",
    "\n": " ",
}


def for_readers(table: pd.DataFrame) -> pd.DataFrame:
    """Rounded text, with each interval beside its estimate, and without a contrast's workings."""
    shown = table.dropna(axis="columns", how="all") if len(table) else table
    if "warning" in shown and not shown["warning"].any():
        shown = shown.drop(columns="warning")
    elif "warning" in shown:
        shown = shown.fillna({"warning": ""})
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


def latex_text(text: str) -> str:
    """The text with every character that LaTeX would act on escaped."""
    return text.translate(str.maketrans(_LATEX))


def latex(table: pd.DataFrame) -> str:
    """A `tabular`, which needs the booktabs package."""
    return str(table.map(latex_text).rename(columns=latex_text).to_latex(index=False))


FORMS = {".md": markdown, ".tex": latex}
