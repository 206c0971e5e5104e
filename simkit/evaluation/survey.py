"""The real and the synthetic tables, read and lined up by question and, with an id, by person."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from simkit.errors import InputError, suggest
from simkit.evaluation.params import EvaluateParams
from simkit.evaluation.scales import LeftOut, Question, Side, infer
from simkit.evaluation.wording import is_no_answer, plain
from simkit.io.files import stem_of
from simkit.io.frames import TableSource, as_source, place, row_name
from simkit.io.labelled import value_labels
from simkit.io.surveys import holds_choices, non_respondents
from simkit.io.tables import MISSING, numbers, read_table
from simkit.studies.people.metrics.answers import MAX_GROUPS
from simkit.studies.people.metrics.pooled import MIN_GROUP

HUMAN, BASELINES = "human", ("commonest", "demographics")
MAX_QUESTIONS = 500
# Ids, weights, and what survey tools record beside the answers.
_NOT_ASKED = re.compile(
    r"(.*_)?(id|weights?)|(response|respondent|case|person|participant)(id)?|unnamed:_\d+|timestamp"
    r"|(start|end|recorded)_?date|status|progress|finished|duration.*|ipaddress|recipient.*"
    r"|externalreference|location(latitude|longitude)|distributionchannel|userlanguage"
    r"|q_(recaptcha|relevantid|ballotbox).*|.*_do(_.*)?|.*_text"
    r"|.*_(first_click|last_click|page_submit|click_count|browser|version|operating_system|resolution)"
)


@dataclass
class Respondents:
    """One table, as text by line. `unreal` has the lines of previews, tests and spam."""

    name: str
    source: TableSource
    rows: pd.DataFrame
    labels: dict[str, dict[str, str]]
    unreal: dict[int, str]

    def column(self, name: str, parameter: str) -> pd.Series:
        if name not in self.rows:
            hint = suggest(name, self.rows)
            raise InputError(f"{self.source}: {parameter}: it has no column '{name}'. {hint}")
        return self.rows[name]

    def described(self, name: str, parameter: str, missing: Sequence[str]) -> pd.Series:
        """A column of the profile, as numbers if it has many, or else as plain labels."""
        cells = self.column(name, parameter)
        labels = self.labels.get(name, {})
        texts = {cell: plain(labels.get(cell, cell)).removesuffix(".0") for cell in cells.unique()}
        absent = {*MISSING, *map(plain, missing)}
        kept = {k: v for k, v in texts.items() if not {k, v} & absent and not is_no_answer(v)}
        if len(kept) > MAX_GROUPS and all(re.fullmatch(r"-?[\d.,]+", v) for v in kept.values()):
            return numbers(cells.where(cells.isin(kept), ""), self.source)
        return cells.map(kept).astype(object)

    def weights(self, name: str | None) -> np.ndarray:
        if not name or (name not in self.rows and self.name != HUMAN):
            return np.ones(len(self.rows))
        weights = numbers(self.column(name, "weight"), self.source)
        for line in weights.index[~(weights >= 0)]:
            raise InputError(f"{place(self.source, line)}: {name}: give a weight of 0 or more.")
        return weights.to_numpy()

    def ids(self, name: str) -> pd.Series:
        """Each person's id, by line. 7 and 7.0 are one id."""
        ids = self.column(name, "id").map(lambda cell: re.sub(r"\.0+$", "", cell.casefold()))
        ids = ids[~ids.isin(MISSING)]
        for line, each in ids[ids.duplicated()].items():
            lines = row_name(self.source, ids.index[ids == each][0], line)
            raise InputError(f"{self.source}: {lines}: {name}: both are '{each}'. Keep one.")
        return ids


@dataclass
class Survey:
    """Lists have an entry for each of `tables`, the real respondents first.

    `groups` has a column of labels for each grouping. With `matched` people, every table has the
    same people in the same order.
    """

    tables: list[Respondents]
    matched: bool
    questions: list[Question] = field(default_factory=list)
    weights: list[np.ndarray] = field(default_factory=list)
    groups: list[pd.DataFrame] = field(default_factory=list)
    profile: pd.DataFrame = field(default_factory=pd.DataFrame)
    left_out: list[tuple[str, str, str]] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)


def some(names: Sequence[str]) -> str:
    """The first five, and how many more there are."""
    more = f" and {len(names) - 5:,} more" * (len(names) > 5)
    return ", ".join(name[:40] for name in names[:5]) + more


def _open(params: EvaluateParams) -> list[Respondents]:
    given = params.synthetic
    if not isinstance(given, dict):
        names = ["synthetic"] if len(given) == 1 else [stem_of(as_source(each)) for each in given]
        if len(set(names)) < len(given) or not given:
            raise InputError("synthetic: give one table, or a mapping of names to tables.")
        given = dict(zip(names, given, strict=True))
    for name in given.keys() & {HUMAN, *BASELINES}:
        raise InputError(f"synthetic: the name '{name}' is taken. Choose another.")
    tables = []
    for name, each in {HUMAN: params.human, **given}.items():
        source = as_source(each)
        if isinstance(source, Path) and not source.is_file():
            raise InputError(f"{source}: no such file. Check the path.")
        usual = [params.id] if params.id else []
        rows = read_table(source, [], usual)
        unreal = non_respondents(rows)
        tables.append(Respondents(name, source, rows.drop([*unreal]), value_labels(source), unreal))
    return tables


def _match(survey: Survey, column: str) -> None:
    """Keeps the real people whom some panel has. Where another lacks one, its row is blank."""
    human, *panels = survey.tables
    ids = [table.ids(column) for table in survey.tables]
    for table, own in zip(survey.tables, ids, strict=True):
        if blank := len(table.rows) - len(own):
            survey.cautions.append(
                f"{table.name}: {blank:,} rows have no {column}, and are left out."
            )
    for table, own in zip(panels, ids[1:], strict=True):
        if not own.isin(ids[0]).any():
            raise InputError(
                f"{table.source}: {column}: none of {some(list(own))} is among the real "
                f"respondents, {some(list(ids[0]))}. Use the same ids, or leave `id` out."
            )
        for name, alone in [
            (HUMAN, ids[0][~ids[0].isin(own)]),
            (table.name, own[~own.isin(ids[0])]),
        ]:
            other = table.name if name == HUMAN else HUMAN
            survey.left_out += [
                ("person", each, f"in {name}, and not in {other}") for each in alone
            ]
            if len(alone):
                survey.cautions.append(
                    f"{len(alone):,} people are in {name} and not in {other}: {some(list(alone))}."
                )
    kept = ids[0][ids[0].isin(pd.concat(ids[1:]))]
    human.rows = human.rows.loc[kept.index]
    for table, own in zip(panels, ids[1:], strict=True):
        lines = kept.map(pd.Series(own.index, own)).fillna(0).astype(int)
        table.rows = table.rows.reindex(lines, fill_value="")


def _candidates(survey: Survey, params: EvaluateParams) -> list[str]:
    human, *panels = survey.tables
    for parameter in ("types", "scales", "missing"):
        for name in declared if isinstance(declared := getattr(params, parameter), dict) else ():
            human.column(name, parameter)
    if params.questions is not None:
        for table in survey.tables:
            for name in params.questions:
                table.column(name, "questions")
        return list(dict.fromkeys(params.questions))
    taken = {params.id, params.weight, *params.profile, *params.groups}
    shared, alone = [], []
    for name in dict.fromkeys(name for table in survey.tables for name in table.rows):
        lacking = [table.name for table in survey.tables if name not in table.rows]
        if name in taken:
            continue
        if _NOT_ASKED.fullmatch(name) and name not in {*params.types, *params.scales}:
            survey.left_out.append(
                (
                    "column",
                    name,
                    "it does not seem to be a question. If it is one, list it in `questions`.",
                )
            )
        elif lacking:
            alone.append(name)
            survey.left_out.append(("column", name, f"{', '.join(lacking)} lacks it."))
        else:
            shared.append(name)
    if alone:
        survey.cautions.append(f"{len(alone)} columns are not in every table: {some(alone)}.")
    if not shared:
        raise InputError(
            f"{panels[0].source}: it shares no question with {human.source}. One has "
            f"{some(list(panels[0].rows))}, and the other {some(list(human.rows))}. Rename them."
        )
    return shared


def _question(survey: Survey, name: str, params: EvaluateParams) -> Question:
    if name not in params.types and holds_choices(survey.tables[0].rows[name]):
        raise LeftOut("its cells list several choices. Export a column for each choice.")
    sides = [Side(t.name, t.source, t.rows[name], t.labels.get(name, {})) for t in survey.tables]
    terms = params.scales.get(name, []), params.types.get(name), params.missing_in(name)
    question = infer(name, sides, *terms)
    for table, codes, weights in zip(survey.tables, question.codes, survey.weights, strict=True):
        if survey.matched:  # a twin's answer to what the person was never asked is of no use
            codes[question.codes[0] < 0] = -1
        if (count := np.count_nonzero(weights[codes >= 0])) < MIN_GROUP:
            raise LeftOut(f"{table.name} has {count} answers, and it takes {MIN_GROUP}.")
    return question


def _add_groups(survey: Survey, params: EvaluateParams) -> None:
    """Numbers with many values are split at the real respondents' median."""
    tables = survey.tables[:1] if survey.matched else survey.tables
    names = params.groups or [n for n in params.profile if all(n in t.rows for t in tables)]
    found = [pd.DataFrame(index=table.rows.index) for table in tables]
    for name in names:
        real, *others = [t.described(name, "groups", params.missing_in(name)) for t in tables]
        for table, column, groups in zip(tables, [real, *others], found, strict=True):
            if real.dtype == float:
                middle, figures = real.median(), pd.to_numeric(column, errors="coerce")
                words = {True: f"over {middle:.3g}", False: f"up to {middle:.3g}"}
                column = (figures > middle).map(words).where(figures.notna())
            groups[name] = column
            if unknown := sorted(set(column.dropna()) ^ set(found[0][name].dropna()), key=str):
                survey.cautions.append(
                    f"{name}: the groups {some([*map(str, unknown)])} are in only one of {HUMAN} "
                    f"and {table.name}, and are not compared."
                )
    survey.groups = found * len(survey.tables) if survey.matched else found


def read_survey(params: EvaluateParams) -> Survey:
    """Everything that `params` names, with what was left out and why."""
    survey = Survey(_open(params), matched=bool(params.id))
    for table in (table for table in survey.tables if table.unreal):
        survey.left_out += [("row", place(table.name, n), why) for n, why in table.unreal.items()]
        survey.cautions.append(
            f"{table.name}: {len(table.unreal):,} previews, tests or spam are left out."
        )
    if params.id:
        _match(survey, params.id)
    human = survey.tables[0]
    weighed = [human] * len(survey.tables) if params.id else survey.tables
    survey.weights = [table.weights(params.weight) for table in weighed]
    if len(names := _candidates(survey, params)) > MAX_QUESTIONS:
        raise InputError(
            f"{human.source}: it has over {MAX_QUESTIONS} questions. List `questions`."
        )
    refused = {}
    for name in names:
        try:
            survey.questions.append(_question(survey, name, params))
        except LeftOut as reason:
            refused[name] = f"{name}: {reason}"
            survey.left_out.append(("question", name, str(reason)))
    if not survey.questions or (refused and params.questions):
        raise InputError(
            "\n".join(f"{human.source}: {line}" for line in refused.values()) or "questions: empty."
        )
    if refused:
        first = next(iter(refused.values()))
        survey.cautions.append(
            f"{len(refused)} questions are left out ({some([*refused])}). {first}"
        )
    if noted := [each for each in survey.questions if each.notes]:
        survey.cautions.append(
            f"Answers to {len(noted)} questions were set aside or recoded, as in {noted[0].name} "
            f"({noted[0].notes[0]}). See the table of questions, and `missing` and `scales`."
        )
    survey.profile = pd.DataFrame(
        {name: human.described(name, "profile", params.missing_in(name)) for name in params.profile}
    )
    _add_groups(survey, params)
    return survey
