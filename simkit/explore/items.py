"""A run's cases as points on a plot, and what each predictor answered on one of them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from simkit.core.estimators import REAL
from simkit.core.manifests import located
from simkit.core.outputs import IN_MEMORY
from simkit.core.plan import Plan, study_for
from simkit.core.run import PREDICTIONS, Results
from simkit.core.trials import Trial, as_json
from simkit.errors import InputError
from simkit.explore import sources
from simkit.report.sentences import with_interval
from simkit.studies.evaluation.plots import worst_first
from simkit.studies.experiments.study import ExperimentParams
from simkit.studies.people.data import load_tasks
from simkit.studies.people.params import PUBLISHED


@dataclass(frozen=True)
class Points:
    """One plot. `rows` has `predictor`, `case`, `x` and `y`, and may have a `detail` for each.

    `same_scale` says that a point is expected on the diagonal.
    """

    rows: pd.DataFrame
    xlabel: str
    ylabel: str
    same_scale: bool = True


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(as_json(value), ensure_ascii=False)


def _percentages(shares: pd.DataFrame) -> pd.DataFrame:
    """From `predictor`, `option` and `share`, a row for each predictor."""
    wide = shares.pivot_table("share", "predictor", "option", sort=False)
    return wide.map("{:.1%}".format).rename_axis(index="").reset_index()


class Items:
    """What can be shown of any study. The subclasses know what their study's cases hold."""

    unit = "Case"
    no_calls = "It made no model calls here, was made elsewhere, or the run withheld its prompts."

    def __init__(self, run: Results) -> None:
        self.run, self.label = run, run.glossary.label
        self.scores = self.table("scores")
        self.trials: dict[str, list[Trial]] = {}
        for trial in run.trials() if run.records(PREDICTIONS) else ():
            self.trials.setdefault(trial.case, []).append(
                replace(trial, predictor=self.label(trial.predictor))
            )

    def table(self, name: str) -> pd.DataFrame:
        """One of the run's tables, with its predictors as the report names them."""
        table = self.run.table(name)
        return table.assign(predictor=table["predictor"].map(self.label))

    @cached_property
    def _cases(self) -> pd.DataFrame:
        return self.run.table("cases").set_index("case").astype(object).fillna("")

    def ranking(self, predictor: str) -> pd.DataFrame:
        """The cases from the worst down, where the study has one measure of that."""
        return pd.DataFrame()

    @property
    def reference(self) -> str:
        """Whose scores lie along the horizontal axis."""
        return self.label(str(self.run.manifest["parameters"].get("baseline")))

    @cached_property
    def titles(self) -> dict[str, str]:
        """What each case is called in the menu, by its id."""
        return {case: case for case in [*self.trials, *self.scores["case"]]}

    @cached_property
    def plots(self) -> dict[str, Points]:
        """By the name in the menu. Scores are averaged over seeds."""
        keys, plots = ["predictor", "case"], {}
        for metric, values in self.scores.groupby("metric", sort=False):
            means = values.groupby(keys, sort=False, as_index=False).agg(y=("value", "mean"))
            theirs = means[means["predictor"] == self.reference].set_index("case")["y"]
            rows = means.assign(x=means["case"].map(theirs))
            name = self.run.glossary.metric_label(metric)
            plots[name] = Points(rows, f"{name} of {self.reference}", name)
        if "ranks" not in self.run.table_names:
            return plots
        for metric, values in self.table("ranks").groupby("metric", sort=False):
            means = values.groupby(keys, sort=False, as_index=False)
            rows = means.agg(x=("true", "mean"), y=("predicted", "mean"))
            plots[self.run.glossary.metric_label(metric)] = Points(
                rows, "real value", "predicted value", same_scale=False
            )
        return plots

    def about(self, case: str) -> list[str]:
        """What the predictors were given, and the truth, in paragraphs."""
        item = self.run.study.cases.get(case) if self.run.study else None
        if not hasattr(item, "truth"):
            return ["The run's folder does not hold this case's stimulus and truth."]
        stimulus, truth = item.as_stimulus(), item.truth  # type: ignore[union-attr]
        return [f"Stimulus: {_as_text(stimulus)}", f"Truth: {_as_text(truth)}"]

    def answers(self, case: str) -> pd.DataFrame:
        """What each predictor answered."""
        done = (trial for trial in self.trials.get(case, ()) if not trial.error)
        rows = [(trial.predictor, trial.seed, _as_text(trial.prediction)) for trial in done]
        return pd.DataFrame(rows, columns=["predictor", "seed", "answer"])

    def scored(self, case: str) -> pd.DataFrame:
        """Each predictor's scores on that case, with the longer side running down the page."""
        scores = self.scores[self.scores["case"] == case]
        wide = scores.pivot_table("value", "predictor", "metric", sort=False)
        wide = wide.rename(columns=self.run.glossary.metric_label)
        return (wide.T if wide.shape[1] > 5 else wide).rename_axis(index="scores").reset_index()


class PollItems(Items):
    """Each option's predicted share against its real one."""

    unit = "Item"

    @cached_property
    def titles(self) -> dict[str, str]:
        return {
            str(row.Index): f"{row.question} ({row.group})" if row.group else str(row.question)
            for row in self._cases.itertuples()
        }

    @cached_property
    def plots(self) -> dict[str, Points]:
        shares = self.table("shares")
        # Of two options, the second only mirrors the first.
        shares = shares[~shares.duplicated(["predictor", "case"]) | (shares["options"] > 2)]
        rows = shares.rename(columns={"real": "x", "predicted": "y", "option": "detail"})
        return {"shares": Points(rows, "real share of an option", "predicted share")}

    def about(self, case: str) -> list[str]:
        row = self._cases.loc[case]
        return [*filter(None, [str(row["context"])]), f"{row['n']:,.0f} people answered."]

    def answers(self, case: str) -> pd.DataFrame:
        rows = self.table("shares").query("case == @case")
        real = rows.assign(predictor="Real people", share=rows["real"])
        return _percentages(pd.concat([real, rows.assign(share=rows["predicted"])]))


class ExperimentItems(Items):
    """Each arm's predicted value against its real outcome, both centred within the experiment."""

    unit = "Experiment"

    @cached_property
    def _texts(self) -> dict[str, dict[str, str]]:
        """Each experiment's texts by arm. Those that the run withheld come from its cases."""
        if "text" in (arms := self.run.table("arms")):
            return {c: dict(rows[["arm", "text"]].to_numpy()) for c, rows in arms.groupby("case")}
        plan, digests = located(self.run.manifest), self.run.manifest["cases"]
        terms = {name: plan[name] for name in ("cases", "columns", "context", "outcome", "n_cases")}
        try:
            params = ExperimentParams(predictors=["chance"], baseline="chance", **terms)
            tests = (self.run.study or Plan(study_for(params.study, params))).cases
        except InputError:
            return {}
        return {c: test.stimulus.arms for c, test in tests.items() if test.digest == digests.get(c)}

    @cached_property
    def titles(self) -> dict[str, str]:
        first = {
            case: f"{next(iter(arms.values()))} ({case})" for case, arms in self._texts.items()
        }
        return {case: first.get(case, case) for case in self.run.table("cases")["case"]}

    @cached_property
    def plots(self) -> dict[str, Points]:
        arms, values = self.table("arms"), ["real", "predicted"]
        centred = arms[values] - arms.groupby(["predictor", "case"])[values].transform("mean")
        rows = arms.assign(x=centred["real"], y=centred["predicted"])
        rows["detail"] = "arm " + arms["arm"].astype(str)
        labels = (f"{side} of an arm, minus its test's mean" for side in ("outcome", "prediction"))
        return {"arms": Points(rows, next(labels), next(labels), same_scale=False)}

    def about(self, case: str) -> list[str]:
        outcome = self._cases.at[case, "outcome"]
        lines = [f"Outcome: {outcome}."] if outcome else []
        arms = [f"Arm {arm}: {text}" for arm, text in self._texts.get(case, {}).items()]
        lines += arms or ["This run withheld the text of the arms, and its cases are not here."]
        return [*lines, "▲ marks the arm that did best, and the arm that each predictor picked."]

    def answers(self, case: str) -> pd.DataFrame:
        rows = self.table("arms").query("case == @case")
        arms = rows.drop_duplicates("arm").set_index("arm")
        values = rows.pivot_table("predicted", "arm", "predictor", sort=False)
        values.insert(0, "real outcome", arms["real"])
        best = (values == values.max()) & (values.max() > values.min())
        shown = values.map("{:.3g}".format) + best.map(lambda top: "\N{NBSP}▲" if top else "")
        shown.insert(1, "standard error", arms["se"].map("{:.2g}".format))
        return shown.T.add_prefix("arm ").rename_axis(index="").reset_index()


class QuestionItems(Items):
    """The questions of `simkit.evaluate`, the worst first: their distances, and their shares."""

    unit = "Question"
    no_calls = "These respondents came from a table, so simkit has no prompts for them."

    @cached_property
    def _shares(self) -> pd.DataFrame:
        """The real respondents come first."""
        return self.run.table("shares").astype({"question": str})

    @cached_property
    def titles(self) -> dict[str, str]:
        names = [*worst_first(self.run)["question"], *self._shares["question"]]
        return {name: self.run.glossary.wording(name) for name in names}

    def ranking(self, predictor: str) -> pd.DataFrame:
        rows = worst_first(self.run).query("predictor == @predictor")
        shown = {
            "question, the worst first": rows["question"].map(self.titles),
            "distance [95% CI]": [*map(with_interval, rows["estimate"], rows["low"], rows["high"])],
            "two real samples": rows["floor"],
        }
        return pd.DataFrame(shown).join(rows.filter(["finding"]))

    @cached_property
    def plots(self) -> dict[str, Points]:
        apart = worst_first(self.run).rename(columns={"question": "case"})
        apart = apart.assign(x=apart.groupby("predictor").cumcount() + 1, y=apart["excess"])
        shares = self._shares.rename(columns={"question": "case", "option": "detail"})
        is_real = shares["predictor"] == shares["predictor"].iloc[0]
        real = shares[is_real].drop(columns="predictor").rename(columns={"share": "x"})
        rows = shares[~is_real].rename(columns={"share": "y"}).merge(real)
        return {
            "questions": Points(
                apart, "rank, the worst first", "distance beyond sampling noise", False
            ),
            "shares": Points(rows, "real share of an option", "synthetic share"),
        }

    def about(self, case: str) -> list[str]:
        counts = worst_first(self.run).query("question == @case")
        notes = self.run.table("questions").astype({"question": str}).query("question == @case")
        answers = ", ".join(f"{row.predictor} {row.n:,}" for row in counts.itertuples())
        return [f"Answers compared: {answers}.", *filter(None, notes["notes"].dropna())]

    def answers(self, case: str) -> pd.DataFrame:
        return _percentages(self._shares.query("question == @case"))


class PeopleItems(Items):
    """Each person's question and answer, and each predictor's probabilities."""

    unit = "Person"

    @cached_property
    def _people(self) -> Mapping[str, Any]:
        """The people of those tasks that are available, and still as the run saw them."""
        plan, digests = located(self.run.manifest), self.run.manifest["cases"]
        if plan["cases"] == PUBLISHED or (plan["cases"] == IN_MEMORY and not self.run.study):
            return {}
        try:
            study = self.run.study
            tasks = study.tasks.values() if study else load_tasks(plan["cases"], list(digests))
        except InputError:
            return {}
        return {p.case: p for t in tasks if t.digest == digests[t.name] for p in t.people}

    def about(self, case: str) -> list[str]:
        if not (person := self._people.get(case)):
            return ["This person's task is missing, or has changed since the run."]
        asked, shown = person.question, self.run.manifest["parameters"].get("show_people")
        profile = asked.profile_text.replace("\n", "; ")
        if shown is not None and asked.task not in shown:
            profile = "The run's `show_people` leaves this profile out."
        question = f"{asked.situation} {asked.text}".strip()
        return [profile, question, f"They answered: {person.answer}"]

    def answers(self, case: str) -> pd.DataFrame:
        rows = [
            {"predictor": trial.predictor, "option": option, "share": share}
            for trial in self.trials.get(case, ())
            for option, share in (trial.prediction or {}).get("probabilities", {}).items()
        ]
        return _percentages(pd.DataFrame(rows)) if rows else pd.DataFrame()


class ThreadItems(Items):
    """Each simulated thread's scores against those of the real thread under the same post."""

    unit, reference = "Post", REAL

    @cached_property
    def titles(self) -> dict[str, str]:
        posts = sources.simulated_threads(self.run), sources.real_threads(self.run)
        return super().titles | sources.post_titles(*posts)

    def about(self, case: str) -> list[str]:
        return ["The threads themselves are under Side by side."]

    def answers(self, case: str) -> pd.DataFrame:
        return pd.DataFrame()


ITEMS: dict[str, type[Items]] = {
    "polls": PollItems,
    "experiments": ExperimentItems,
    "evaluate": QuestionItems,
    "people": PeopleItems,
    "threads": ThreadItems,
}
