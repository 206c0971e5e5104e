"""A finished run, in memory or in its folder."""

import io
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import pandas as pd
from matplotlib.figure import Figure

from simkit import stats
from simkit.core import earlier, outputs
from simkit.core.checks import Check
from simkit.core.entries import KEYS, StoredTrial, check_known
from simkit.core.folders import finish_publishing, staging_for
from simkit.core.manifests import MANIFEST, REPORTS, damage, gated, read_manifest
from simkit.core.trials import Trial
from simkit.errors import InputError, suggest
from simkit.io.files import read_jsonl, read_text, visible_in
from simkit.io.tables import unescape
from simkit.llm import Call
from simkit.privacy import is_redacted, redacted
from simkit.report import display, plots
from simkit.report.figures import png
from simkit.report.glossary import Glossary, Overview
from simkit.settings import resolve
from simkit.stats.verdicts import sample_size

_TEXT = ("case", "predictor", "baseline", "metric", "cluster", "option", "warning", "withheld")
MOST_SEEDS = 10
OF_REPORTS = ("notebook", "finished", "parameters", "model", "packages", "methods", "recipe")
PREDICTIONS, CALLS = "predictions.jsonl", "calls.jsonl.gz"


@dataclass(eq=False, repr=False)
class Results:
    """A run's manifest and tables, with their plots. `simkit.Run` describes them."""

    folder: Path | None
    manifest: dict[str, Any]
    kind: Any = None
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    lines: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    study: Any = None
    scored: Any = None

    def __post_init__(self) -> None:
        self.manifest = gated(self.manifest)
        self.tables, self.lines = redacted((self.tables, self.lines))

    @classmethod
    def read(cls, folder: str | Path) -> Self:
        """Reads the manifest. Tables are checked and read when they are asked for."""
        finish_publishing(place := resolve(folder))
        manifest = read_manifest(place)
        for name in ("notebook", "finished", "parameters"):
            if name not in manifest:
                raise InputError(f"{place / MANIFEST}: {name}: missing. Run the study again.")
        run = cls(place, manifest)
        try:
            run.manifest = earlier.manifest(run.manifest, run.table)
        except (LookupError, TypeError) as error:
            raise InputError(
                f"{place}: its manifest or tables are incomplete ({error!r}). Run the study again."
            ) from None
        return run

    def verify(self, only: str | None = None) -> None:
        """Refuses a folder whose files, or `only` that one, are not as the run wrote them."""
        for name, problem in damage(self.path(), self.manifest, only).items():
            raise InputError(
                f"{self.folder}: {name} {problem}, so restore it or run the study again."
            )

    def path(self, name: str = "") -> Path:
        """One of its files."""
        if self.folder is None:
            raise InputError("This run has not been saved. Call `run.save(folder)` first.")
        return self.folder / Path(name).name

    @property
    def name(self) -> str:
        return "/".join(self.folder.absolute().parts[-2:]) if self.folder else self.notebook

    @property
    def notebook(self) -> str:
        return str(self.manifest["notebook"])

    @property
    def finished(self) -> str:
        return str(self.manifest["finished"])

    @property
    def model(self) -> str:
        return str(self.manifest.get("model", {}).get("name", "none"))

    @property
    def verdict(self) -> str:
        """The verdict in words: the leading result, any cautions, the rest, and the model."""
        lines = self.manifest.get("verdict", [])
        return "\n".join([*lines[1:], *lines[:1]])

    @property
    def overview(self) -> Overview:
        """The top of its report: the `question`, the `data`, the `answer`, and how sure that is."""
        return Overview.of(self.manifest)

    @property
    def glossary(self) -> Glossary:
        """Readable labels for its predictors, and what they and its metrics are."""
        return Glossary.of(self.manifest)

    @property
    def checks(self) -> pd.DataFrame:
        """A row for each `Check`: its `code`, `level`, `text`, `predictors` and `metrics`."""
        columns = [each.name for each in fields(Check)]
        return pd.DataFrame([Check(**row) for row in self.manifest["checks"]], columns=columns)

    @property
    def cautions(self) -> list[str]:
        """The text of its checks: what a reader must know before trusting any of its results."""
        return self.manifest["cautions"]

    @property
    def summary(self) -> pd.DataFrame:
        """Each predictor's estimate on each metric, with a 95% confidence interval."""
        return self.table("summary")

    @property
    def contrasts(self) -> pd.DataFrame:
        """Each predictor against the baseline, with p-values, verdicts and sample sizes."""
        return self.table("contrasts").astype({"cases_needed": "Int64"})

    @property
    def scores(self) -> pd.DataFrame:
        """A row for each case, predictor, seed and metric."""
        return self.table("scores")

    @property
    def costs(self) -> pd.DataFrame:
        """What a trial costs each predictor when nothing is cached."""
        return self.table("costs")

    @property
    def predictions(self) -> pd.DataFrame:
        """A row for each trial, with its `prediction` and `notes`."""
        return pd.DataFrame(self.records(PREDICTIONS), columns=[*KEYS, "prediction", "notes"])

    @property
    def calls(self) -> pd.DataFrame:
        """Every prompt and reply of every trial, unless the run withheld them."""
        columns = [*KEYS[:3], *(each.name for each in fields(Call))]
        return pd.DataFrame(self.records(CALLS), columns=columns)

    @property
    def failures(self) -> pd.DataFrame:
        """A row for each failed trial, with its cause."""
        failed = self.predictions.query("status != 'ok'").rename(columns={"error": "cause"})
        return failed[["predictor", "case", "seed", "cause"]].reset_index(drop=True)

    @cached_property
    def lacks_text(self) -> bool:
        """Whether some text of its predictions was withheld or redacted after it was scored."""
        withheld = self.manifest["parameters"].get("withhold_real_text")
        return bool(withheld) or is_redacted(list(self.predictions["prediction"]))

    @property
    def table_names(self) -> list[str]:
        """The names that `table` takes."""
        files = self.manifest.get("files", [])
        saved = (name.removesuffix(".csv") for name in files if name.endswith(".csv"))
        return list(dict.fromkeys([*self.tables, *saved]))

    @property
    def record_names(self) -> list[str]:
        """The names that `records` takes."""
        saved = (name for name in self.manifest.get("files", []) if ".jsonl" in name)
        return list(dict.fromkeys([*self.lines, *saved]))

    def table(self, name: str) -> pd.DataFrame:
        """Returns one of the run's tables.

        Args:
            name: One of `table_names`, which is the name of a CSV file without its suffix.

        Returns:
            A DataFrame.

        Example:
            >>> simkit.load_run("outputs/reference/polls").table("cases")
        """
        if name not in self.tables:
            if name not in self.table_names and not (
                self.folder and self.path(f"{name}.csv").exists()
            ):
                raise InputError(
                    f"{self.name}: it has no table '{name}'. {suggest(name, self.table_names)}"
                )
            self.verify(f"{name}.csv")
            text = self.manifest.get("text_columns", {}).get(name, ["group"])
            empty = self.manifest.get("empty_text", {}).get(name, [])
            stored = _read_table(self.path(f"{name}.csv"), text, [*_TEXT, *empty])
            self.tables[name] = redacted(earlier.table(name, stored))
        return self.tables[name]

    def records(self, name: str) -> list[dict[str, Any]]:
        """The lines of one of its JSONL files, or none if the run withheld it."""
        if name not in self.lines and self.folder:
            self.verify(name)
            if self.path(name).exists():
                self.lines[name] = redacted([row for _, row in read_jsonl(self.path(name))])
        return self.lines.get(name, [])

    def trials(self, kind: type[StoredTrial] = StoredTrial, study: Any = None) -> list[Trial]:
        """Its trials with their calls, which count as cached. A `study` checks them."""
        calls = defaultdict(list)
        for row in self.records(CALLS):
            call = Call(**{key: value for key, value in row.items() if key not in KEYS[:3]})
            calls[row["case"], row["predictor"], row["seed"]].append(replace(call, sent=0))
        outside = set(self.costs.loc[self.costs["seconds"].isna(), "predictor"])
        rows = [kind.parse(row, self.name) for row in self.records(PREDICTIONS)]
        if study:
            check_known(self.name, (row.case for row in rows), study.cases)
        trials = (row.as_trial(study) for row in rows)
        return [
            replace(t, calls=calls[t.case, t.predictor, t.seed], elsewhere=t.predictor in outside)
            for t in trials
        ]

    def power(
        self, effect: float | None = None, predictor: str | None = None, metric: str | None = None
    ) -> pd.DataFrame:
        """Gives the sample size that a contrast needs for 80% statistical power.

        The variance is that of this run, and the test is two-sided at the level that the contrast
        faces. With this run's seeds and margin, it is the contrast's `cases_needed`. Where the
        metric is a mean over cases and there were several seeds, each number of seeds has a row.

        Args:
            effect: The smallest difference that matters. The default is the metric's margin.
            predictor: The predictor that is compared with the baseline. The default is that of the
                primary contrast, or else the first.
            metric: The metric, with the same default.

        Returns:
            A DataFrame with the `seeds` for each case, the `cases` needed, and the `trials` that
            each predictor would run.

        Example:
            >>> simkit.load_run("outputs/reference/polls").power(effect=0.05)
        """
        rows = self.contrasts.dropna(subset="sd")
        for column, wanted in {"predictor": predictor, "metric": metric}.items():
            rows = rows[rows[column] == wanted] if wanted else rows
        if rows.empty:
            raise InputError(
                "This run has no such contrast with a variance to plan from. "
                "Choose a predictor and a metric that have an `sd` in `run.contrasts`."
            )
        row, scales = seed_scales(self, plots.primary_first(rows).iloc[0])
        cases = [sample_size(row, effect, scale) for scale in scales.values()]
        return pd.DataFrame({"seeds": list(scales), "cases": cases}).eval("trials = seeds * cases")

    def plot(self) -> Figure:
        """Draws the study's main plot.

        Returns:
            A matplotlib figure.

        Example:
            >>> simkit.load_run("outputs/reference/polls").plot().savefig("polls.png")
        """
        return self.kind.plot(self) if self.kind else plots.main_plot(self.summary, self.contrasts)

    def plot_overview(self) -> Figure | None:
        """Draws one small panel on the leading result, as at the top of its report.

        Returns:
            A matplotlib figure, or None if the run has no `summary` table.

        Example:
            >>> simkit.load_run("outputs/reference/polls").plot_overview()
        """
        if "summary" not in self.table_names:
            return None
        if self.kind and self.kind.overview_plot:
            return self.kind.overview_plot(self)
        summary, contrasts = map(self.glossary.labelled, (self.summary, self.contrasts))
        metric = self.overview.metric or next(iter(summary["metric"]), "")
        return plots.overview_plot(summary, contrasts, metric)

    def plot_costs(self) -> Figure | None:
        """Draws each predictor's skill against its cost, on the leading metrics.

        Returns:
            A matplotlib figure, or None unless the predictors ran on several models.

        Example:
            >>> simkit.load_run("outputs/reference/polls").plot_costs()  # None: it has one model
        """
        if "models" not in self.manifest:
            return None
        rows = plots.primary_first(self.contrasts)
        metrics = rows.drop_duplicates("metric").head(4).set_index("metric")["direction"]
        summary, costs = map(self.glossary.labelled, (self.summary, self.costs))
        return plots.cost_plot(summary, costs, metrics.to_dict())

    def save(self, folder: str | Path | None = None) -> Path:
        """Writes an output folder with the tables, the manifest and `report.html`.

        Args:
            folder: Where to write. The default is the run's `output_dir`, or
                `outputs/STUDY/interactive`.

        Returns:
            The folder's path.

        Example:
            >>> simkit.load_run("outputs/reference/polls").save("outputs/copy")
        """
        from simkit.report.html import render_run  # only saving needs its libraries

        if self.study is None:
            self.verify()
            names = [*self.manifest.get("files", []), *REPORTS]
            files = {p.name: p.read_bytes() for p in map(self.path, names) if p.is_file()}
            tables = {n: t for n, t in self.tables.items() if f"{n}.csv" not in files}
        else:
            files = {self.kind.plot_file: png(self.plot())}
            tables = {name: table for name, table in self.tables.items() if len(table.columns)}
        # Under `simkit run` the report is the notebook itself.
        if REPORTS[0] not in files and (folder or not staging_for(None)):
            files[REPORTS[0]] = render_run(self).encode()
        records = self.lines if self.study else {}
        saved = outputs.save_run(self.manifest, tables, records, files, folder)
        self.folder = resolve(saved)
        if not staging_for(None):
            display.how_to_share(saved / REPORTS[0])
        return saved

    def _repr_html_(self) -> str:
        cautions = list(map(self.glossary.reworded, self.cautions))
        return display.overview_html(self.overview, self.plot_overview(), cautions)

    def _repr_mimebundle_(self, **_: Any) -> dict[str, Any]:
        """What a report that is made from the notebook alone needs of the manifest."""
        return {display.RUN: {k: v for k, v in self.manifest.items() if k in OF_REPORTS}}

    def __repr__(self) -> str:
        return self.verdict


def seed_scales(run: Results, row: pd.Series) -> tuple[pd.Series, dict[int, float]]:
    """A contrast to plan from, and by number of seeds what its `sd` would be multiplied by."""
    seeds = run.manifest["parameters"].get("runs", 1)
    scores = run.scores if "trials" in run.manifest else pd.DataFrame()
    if "direction" in scores and row["metric"] in set(scores["metric"]):
        variance = stats.variance_parts(scores, *row[["predictor", "baseline", "metric"]])
        row = row if pd.notna(row["reach"]) else row.fillna({"reach": variance.reach})
        if pd.notna(variance.seed) and variance.sd(seeds):
            counts = range(1, max(MOST_SEEDS, seeds) + 1)
            return row, {count: variance.sd(count) / variance.sd(seeds) for count in counts}
    return row, {seeds: 1.0}


def _read_table(path: Path, text_columns: Iterable[str], never_missing: list[str]) -> pd.DataFrame:
    text = io.StringIO(read_text(path))
    try:
        # Only a blank is missing: "None" and "N/A" are options that polls offer.
        blanks = {"keep_default_na": False, "na_values": [""]}
        kinds = dict.fromkeys([*text_columns, *never_missing], str)
        table = pd.read_csv(text, dtype=kinds, **blanks)
    except ValueError as error:
        raise InputError(f"{path}: not a table ({error}). Run the study again.") from None
    for column in table.select_dtypes(["object", "string"]):
        cells = table[column].fillna("") if column in never_missing else table[column]
        table[column] = cells.map(lambda c: unescape(c) if isinstance(c, str) else c)
    return table


def find_runs(
    places: Iterable[str | Path], missing_ok: bool = False
) -> tuple[list[Results], list[str]]:
    """The undamaged runs in or below these folders, each once, and what ails any other."""
    runs, problems, seen = [], [], set()
    for place in map(resolve, places):
        if not place.is_dir() and not missing_ok:
            raise InputError(f"{place}: no such folder of runs. Check the path.")
        for file in visible_in(place, MANIFEST):
            if file.resolve() not in seen:
                seen.add(file.resolve())
                try:
                    run = Results.read(file.parent)
                    # Notebooks that are not studies save forms to be filled in.
                    if "trials" in run.manifest or run.notebook in ("evaluate", "estimate"):
                        run.verify()
                    runs.append(run)
                except InputError as error:
                    problems.append(str(error))
    return runs, problems


def doubted(run: Results) -> pd.DataFrame:
    """A run's contrasts that have no verdict for a reason beyond their own scores."""
    return run.contrasts.query("withheld not in ['', 'at_floor', 'left_out_cases']")
