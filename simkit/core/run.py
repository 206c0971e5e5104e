"""A finished run, in memory or in its folder."""

import io
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from simkit import stats
from simkit.core import outputs
from simkit.core.entries import KEYS, StoredTrial
from simkit.core.folders import finish_publishing, staging_for
from simkit.core.manifests import MANIFEST, REPORTS, damage, gated, read_manifest
from simkit.core.trials import Trial
from simkit.errors import InputError, suggest
from simkit.io.files import read_jsonl, read_text
from simkit.io.tables import unescape
from simkit.llm import Call
from simkit.privacy import is_redacted, redacted
from simkit.report import display, plots
from simkit.report.glossary import Glossary
from simkit.report.overview import Overview
from simkit.settings import resolve

_TEXT = ("case", "predictor", "baseline", "metric", "cluster", "option")
# Manifests of format 1 have their cautions among the other lines of the verdict.
_CAUTION = re.compile("trial run|under 3B|failed|elsewhere|from a file|was not run|gives away")
PREDICTIONS, CALLS = "predictions.jsonl", "calls.jsonl.gz"


@dataclass(eq=False, repr=False)
class Run:
    """The results of one study, from `simkit.run` or `simkit.load_run`.

    In a notebook cell it shows its question, its verdict and a plot of the leading result. It
    holds no key, contact detail or outside folder: see docs/privacy.md.

    Attributes:
        folder: Where it was read from or last saved, or None.
        manifest: What was run, on what, and at what cost.
        tables: DataFrames by name. One that you add here is saved with the rest.
        study: The `Study` that ran, with its cases. A run that was read from a folder has none.
        snapshot: Its cases, as `Study.snapshot` gave them, if it is being replayed from a bundle.

    Example:
        >>> run = simkit.load_run("outputs/reference/polls")
        >>> run.contrasts.query("verdict == 'better'")
    """

    folder: Path | None
    manifest: dict[str, Any]
    kind: Any = None
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    lines: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    study: Any = None
    snapshot: dict[str, Any] | None = None

    def __post_init__(self) -> None:
        self.manifest = gated(self.manifest)
        self.tables, self.lines = redacted((self.tables, self.lines))

    @classmethod
    def read(cls, folder: str | Path) -> "Run":
        """Reads the manifest. Tables are checked and read when they are asked for."""
        finish_publishing(place := resolve(folder))
        manifest = read_manifest(place)
        for name in ("notebook", "finished", "parameters"):
            if name not in manifest:
                raise InputError(f"{place / MANIFEST}: {name}: missing. Run the study again.")
        return cls(place, manifest)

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
    def model_version(self) -> tuple[str, str]:
        return self.version_of(self.manifest.get("model", {}))

    @staticmethod
    def version_of(model: Mapping[str, Any]) -> tuple[str, str]:
        """A model's name and weights. The precision that the hardware chose is left out."""
        digest = str(model.get("digest", ""))
        return model.get("name", ""), digest.removesuffix("-float32").removesuffix("-bfloat16")

    @property
    def verdict(self) -> str:
        """The verdict in words: the leading result, any cautions, the rest, and the model."""
        lines = self.manifest.get("verdict", [])
        return "\n".join([*lines[1:], *lines[:1]])

    @property
    def overview(self) -> Overview:
        """The first screen of its report: the `question`, the `answer`, and how sure that is."""
        return Overview.of(self.manifest)

    @property
    def glossary(self) -> Glossary:
        """Readable labels for its predictors, and what they and its metrics are."""
        return Glossary.of(self.manifest)

    @property
    def cautions(self) -> list[str]:
        """What a reader must know before trusting any of its results."""
        if "cautions" in self.manifest:
            return [*self.manifest.get("warnings", []), *self.manifest["cautions"]]
        return [line for line in self.manifest.get("verdict", [])[2:] if _CAUTION.search(line)]

    @property
    def summary(self) -> pd.DataFrame:
        """Each predictor's estimate on each metric, with a 95% confidence interval."""
        return self.table("summary")

    @property
    def contrasts(self) -> pd.DataFrame:
        """Each predictor against the baseline, with p-values, verdicts and sample sizes."""
        table = self.table("contrasts")
        return table.assign(
            warning=table["warning"].astype(object).fillna("").astype(str),
            cases_needed=table["cases_needed"].astype("Int64"),
        )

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
            self.tables[name] = redacted(_read_table(self.path(f"{name}.csv"), text))
        return self.tables[name]

    def records(self, name: str) -> list[dict[str, Any]]:
        """The lines of one of its JSONL files, or none if the run withheld it."""
        if name not in self.lines and self.folder:
            self.verify(name)
            if self.path(name).exists():
                self.lines[name] = redacted([row for _, row in read_jsonl(self.path(name))])
        return self.lines.get(name, [])

    def trials(self, kind: type[StoredTrial] = StoredTrial) -> list[Trial]:
        """Its trials with their calls, which count as cached."""
        calls = defaultdict(list)
        for row in self.records(CALLS):
            call = Call(**{key: value for key, value in row.items() if key not in KEYS[:3]})
            calls[row["case"], row["predictor"], row["seed"]].append(replace(call, sent=0))
        outside = set(self.costs.loc[self.costs["seconds"].isna(), "predictor"])
        trials = (kind.parse(row, self.name).as_trial() for row in self.records(PREDICTIONS))
        return [
            replace(t, calls=calls[t.case, t.predictor, t.seed], elsewhere=t.predictor in outside)
            for t in trials
        ]

    def power(
        self, effect: float | None = None, predictor: str | None = None, metric: str | None = None
    ) -> pd.DataFrame:
        """Gives the sample size that a contrast needs for 80% statistical power.

        The variance is that of this run, and the test is two-sided at the 5% level. Where the
        metric is a mean over cases, there is a row for each number of seeds. A correlation, or a
        gap between distributions as in the thread study, is not such a mean. Its sample size is
        scaled from the contrast's own standard error, and holds for this run's number of seeds.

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
        row = rows.sort_values("primary", ascending=False, kind="stable").iloc[0]
        effect = effect or row["margin"]
        if self._is_mean(row["metric"]):
            names = row[["predictor", "baseline", "metric"]]
            return stats.variance_parts(self.scores, *names).plans(effect).drop(columns="cost")
        cases = stats.cases_needed(effect, row["sd"])
        seeds = self.manifest["parameters"].get("runs", 1)
        return pd.DataFrame([{"seeds": seeds, "cases": cases, "trials": cases * seeds}])

    def _is_mean(self, metric: str) -> bool:
        """Whether its contrasts on that metric are differences of means of its `scores`."""
        # Only contrasts of gaps between distributions have a ratio. Their `scores` describe
        # each thread, and a higher one is no better.
        scored = "scores" in self.table_names and metric in set(self.scores["metric"])
        return scored and "ratio" not in self.contrasts

    def plot(self) -> Figure:
        """Draws the study's main plot.

        Returns:
            A matplotlib figure.

        Example:
            >>> simkit.load_run("outputs/reference/polls").plot().savefig("polls.png")
        """
        return self.kind.plot(self) if self.kind else plots.main_plot(self.summary, self.contrasts)

    def plot_overview(self) -> Figure | None:
        """Draws one small panel on the leading result, as on the first screen of its report.

        Returns:
            A matplotlib figure, or None if the run has no `summary` table.

        Example:
            >>> simkit.load_run("outputs/reference/polls").plot_overview()
        """
        if "summary" not in self.table_names:
            return None
        if own := getattr(self.kind, "plot_overview", None):
            return own(self)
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
        rows = self.contrasts.sort_values("primary", ascending=False, kind="stable")
        metrics = rows.drop_duplicates("metric").head(4).set_index("metric")["direction"]
        summary, costs = map(self.glossary.labelled, (self.summary, self.costs))
        return plots.cost_plot(summary, costs, metrics.to_dict())

    def explore(self, decisions: str | Path | None = None) -> Any:
        """Opens the explorer in a JupyterLab cell: each case, the answers to it, and the prompts.

        Args:
            decisions: For a reaction study, the table in which your corrections of the judge are
                saved. The default is the run's own `decisions`.

        Returns:
            A widget.

        Example:
            >>> simkit.load_run("outputs/reference/polls").explore()
        """
        # The explorer is built on the studies, so the core finds it by name when it is asked for.
        return resolve_name("simkit.explore.widgets:explore")(self, decisions)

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
            files = {self.kind.plot_file: plots.png(self.plot())}
            tables = {name: table for name, table in self.tables.items() if len(table.columns)}
        # Under `simkit run` the report is the notebook itself.
        if REPORTS[0] not in files and (folder or not staging_for(None)):
            files[REPORTS[0]] = render_run(self).encode()
        records = self.lines if self.study else {}
        saved = outputs.save_run(self.manifest, tables, records, files, folder)
        self.folder = resolve(saved)
        return saved

    def export(self, folder: str | Path) -> Path:
        """Writes a bundle for a paper, which `simkit.replay` can check offline.

        It has the tables as CSV and LaTeX, the figures as PDF and SVG, a paragraph of methods,
        BibTeX, the predictions and the cases. Keys, contact details and withheld text are left out.
        It refuses a saved run whose inputs have changed since.

        Args:
            folder: A new or empty folder, or an earlier bundle to replace.

        Returns:
            The folder's path.

        Example:
            >>> simkit.load_run("outputs/reference/polls").export("polls-bundle")
        """
        return resolve_name("simkit.bundle:export")(self, folder)

    def _repr_html_(self) -> str:
        lines, cautions = self.manifest["verdict"], self.manifest.get("cautions", [])
        # Without an overview of its own, a run's first two lines stand in for one.
        rest = [*lines[1:], lines[0]] if "overview" in self.manifest else lines[2:]
        findings = [line for line in rest if line not in cautions]
        told = ([*map(self.glossary.reworded, part)] for part in (cautions, findings))
        return display.overview_html(self.overview, self.plot_overview(), *told)

    def __repr__(self) -> str:
        return self.verdict


def _read_table(path: Path, text_columns: Iterable[str]) -> pd.DataFrame:
    text = io.StringIO(read_text(path))
    try:
        # Only a blank is missing: "None" and "N/A" are options that polls offer.
        blanks = {"keep_default_na": False, "na_values": [""]}
        kinds = {name: str for name in text_columns if name not in _TEXT}
        table = pd.read_csv(text, converters=dict.fromkeys(_TEXT, unescape), dtype=kinds, **blanks)
    except ValueError as error:
        raise InputError(f"{path}: not a table ({error}). Run the study again.") from None
    for column in table.select_dtypes(["object", "string"]).columns.difference(_TEXT):
        table[column] = table[column].map(lambda c: unescape(c) if isinstance(c, str) else c)
    return table


def find_runs(
    places: Iterable[str | Path], missing_ok: bool = False
) -> tuple[list[Run], list[str]]:
    """The undamaged runs in or below these folders, each once, and what ails any other."""
    runs, problems, seen = [], [], set()
    for place in map(resolve, places):
        if not place.is_dir() and not missing_ok:
            raise InputError(f"{place}: no such folder of runs. Check the path.")
        for file in sorted(place.rglob(MANIFEST)):
            hidden = any(part.startswith(".") for part in file.relative_to(place).parts)
            if not hidden and file.resolve() not in seen:
                seen.add(file.resolve())
                try:
                    run = Run.read(file.parent)
                    # Notebooks that are not studies save forms to be filled in.
                    if "trials" in run.manifest or run.notebook == "evaluate":
                        run.verify()
                    runs.append(run)
                except InputError as error:
                    problems.append(str(error))
    return runs, problems
