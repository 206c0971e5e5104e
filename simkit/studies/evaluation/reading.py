"""From the tables that the parameters name to a `Survey`, with what was left out and why.

Each panel is read against the real respondents alone, so no other panel can change its findings.
People are named by their row, and never by their id.
"""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from simkit.errors import InputError, suggest
from simkit.io.files import stem_of
from simkit.io.frames import Frame, TableSource, as_source, place, row_name
from simkit.io.options import in_order, seems_graded
from simkit.io.questionnaire import Question, Questionnaire
from simkit.io.questionnaire.answers import OFF_SCALE, columns_of, items_of, read_answers
from simkit.io.questionnaire.description import amended, missing_in, without_columns
from simkit.io.questionnaire.export import MIN_PEOPLE, Export
from simkit.io.questionnaire.inference import WEIGHTS, describe, not_asked
from simkit.io.questionnaire.question import OTHER
from simkit.io.records import field_name
from simkit.io.values import MISSING, numbers
from simkit.progress import Advance, progress
from simkit.report.sentences import shortened, some
from simkit.stats.formulas import columns_in
from simkit.studies.evaluation import open_answers
from simkit.studies.evaluation.params import EvaluateParams
from simkit.studies.evaluation.survey import BASELINES, HUMAN, Survey, Table
from simkit.studies.evaluation.toplines import holds_toplines, read_toplines
from simkit.studies.people.metrics.answers import MAX_GROUPS
from simkit.studies.people.metrics.pooled import MIN_GROUP

MAX_QUESTIONS = 500
TAKEN = ("id", "weight", "cluster", "profile", "groups", "formula")
CODES = "Taken for no answer: {}. If one is an answer, list it in `scales`."
MANY = "Over a quarter gave such a code on {}. To compare it, list `98 = Don't know` in `missing`."
BY_CODE = "Read as scales in the order of their codes: {}. If one has no order, set its `types`."
UNORDERED = "Read as having no order, so not in the correlations: {}. Give any order in `scales`."
Values = dict[str, pd.Series]


def read_survey(params: EvaluateParams) -> Survey:
    return Reading(params, bool(params.id)).survey()


def _wording(questions: list[Question]) -> Iterator[tuple[str, str]]:
    """The words of each question that has any, and of each of its boxes or ranked options."""
    for each in (each for each in questions if each.text):
        yield each.id, each.text
        if each.type in ("multi", "rank"):
            for item, option in zip(items_of(each), each.options, strict=True):
                yield item.name, f"{each.text}: {option}"


class Reading:
    """Gathers `cautions`, what is `left_out`, and `notes` by question, as it reads."""

    def __init__(self, params: EvaluateParams, matched: bool) -> None:
        """With `matched`, every table is read into the real one's rows."""
        self.params, self.matched = params, matched
        self.cautions: list[str] = []
        self.left_out: list[tuple[str, str, str]] = []
        self.notes: dict[str, list[str]] = {}
        self.wholes: dict[str, np.ndarray] = {}  # of toplines: which rows are the whole sample's
        self.groups: dict[str, pd.DataFrame] = {}
        self.listed: Questionnaire | None = None
        self.variables = columns_in(params.formula) if params.formula else []
        self.exports: dict[str, Export] = {}
        self.exports.update(self._opened())
        self.lines = {name: self._lines(name) for name in self.exports}
        self.human = self.exports[HUMAN] = self.exports[HUMAN].only(self.lines[HUMAN])

    def _leave_out(self, kind: str, name: str, lines: pd.Index | list[int], why: str) -> None:
        self.left_out += [(kind, self._place(name, line), why) for line in lines]
        self.cautions += [f"{name}: {len(lines):,} rows are left out. {why}"] if len(lines) else []

    def _place(self, name: str, line: int) -> str:
        """A DataFrame's own labels may be ids, so its rows are counted from 0."""
        is_frame = isinstance(self.exports[name].source, Frame)
        return f"{name}: row {line - 2}" if is_frame else f"{name}: line {line}"

    def _opened(self) -> Iterator[tuple[str, Export]]:
        """Each table by name. EDSL's results have a panel for each model."""
        given = self.params.synthetic
        if not isinstance(given, dict):
            names = [stem_of(as_source(each)) for each in given] if given[1:] else ["synthetic"]
            if len(set(names)) != len(given):
                raise InputError("synthetic: give one table, or a mapping of names to tables.")
            given = dict(zip(names, given, strict=True))
        for name in given.keys() & {HUMAN, *BASELINES}:
            raise InputError(f"synthetic: the name '{name}' is taken. Choose another.")
        for name, each in {HUMAN: self.params.human, **given}.items():
            if isinstance(source := as_source(each), Path) and not source.is_file():
                raise InputError(f"{source}: no such file. Check the path.")
            if holds_toplines(source):
                yield name, self._toplines(name, source)
                continue
            export = Export.read(source, [self.params.id] if self.params.id else [])
            if (repeats := export.find("iteration.iteration")) and len(repeats.answers) > 1:
                export = export.only(export.lines[repeats.cells == repeats.cells.iloc[0]])
                self.cautions.append(f"{name}: later iterations repeat its agents, and are unused.")
            models = export.find("model.model")
            if name == HUMAN or not (models and models.answers[1:]):
                yield name, export
                continue
            for model, own in models.cells.groupby(models.cells, sort=False):
                yield model if len(given) == 1 else f"{name} {model}", export.only(own.index)

    def _toplines(self, name: str, source: TableSource) -> Export:
        """Shares with no base are judged as a sample of the real one's size."""
        for key in (k for k in ("id", "formula", "cluster", "profile") if getattr(self.params, k)):
            raise InputError(f"{source}: {key}: toplines have no respondents. Leave `{key}` out.")
        base = None
        if name != HUMAN:
            base = int(self.wholes[HUMAN].sum()) if self.listed else len(self.exports[HUMAN].lines)
        export, questions, self.wholes[name] = read_toplines(source, self.params.groups, base)
        self.listed = questions if name == HUMAN else self.listed
        self.cautions.append(
            f"{name} holds toplines, so correlations, blanks and contrasts are not checked. Any "
            "shares with no base are judged as a sample of the real one's size."
        )
        return export

    def _ids(self, name: str) -> pd.Series:
        export, column = self.exports[name], str(self.params.id)
        ids = export.column(column, "id").cells.str.casefold().str.replace(r"\.0+$", "", regex=True)
        ids = ids[~ids.isin(MISSING)]
        for line, each in ids[ids.duplicated()].items():
            lines = row_name(export.source, ids.index[ids == each][0], line)
            raise InputError(f"{export.source}: {lines}: {column}: both are one person. Keep one.")
        return ids

    def _lines(self, name: str) -> pd.Index:
        """The lines to use. With an id, that of each real person's twin, or 0 for none."""
        export = self.exports[name]
        self._leave_out("row", name, [*export.unreal], "They are previews, tests or spam.")
        if not self.matched:
            return export.lines
        ids, real = self._ids(name), self._ids(HUMAN)
        self._leave_out("row", name, export.lines.difference(ids.index), "They have no id.")
        if not ids.isin(real).any():
            raise InputError(
                f"{export.source}: {self.params.id}: none of its ids is among the real "
                "respondents'. Use the same ids, or leave `id` out."
            )
        self._leave_out("person", name, ids.index[~ids.isin(real)], "No real person has their id.")
        absent = real.index[~real.isin(ids)]
        self.left_out += [("person", self._place(HUMAN, n), f"{name} lacks it.") for n in absent]
        return pd.Index(real.map(pd.Series(ids.index, ids)).fillna(0).astype(int))

    def _questions(self) -> list[Question]:
        """Those to compare. The other columns of the real table are listed as left out."""
        params, human, given = self.params, self.human, self.params.questionnaire
        if isinstance(given, str):
            given = Questionnaire.read(given)
        described = given or self.listed or Questionnaire.infer(human, params.missing)
        named = {key: getattr(params, key) for key in ("scales", "types", "profile", "groups")}
        named |= {
            key: [name] for key in ("id", "weight", "cluster") if (name := getattr(params, key))
        }
        # What a formula conditions on is no question, unless a questionnaire says that it is.
        named["formula"] = [] if given else self.variables[1:]
        if params.weight and self.listed:
            del named["weight"]
        named["missing"] = params.missing if isinstance(params.missing, dict) else []
        ids = {field_name(each.id): each.id for each in described.questions}
        known = {
            key: {field_name(ids.get(name) or human.column(name, key).name) for name in names}
            for key, names in (named | {"questions": params.questions or []}).items()
        }
        changes: dict[str, dict[str, Any]] = {name: {} for name in params.questions or ()}
        changes |= {name: {"type": "scale", "options": own} for name, own in params.scales.items()}
        for name, kind in params.types.items():
            changes[name] = changes.get(name, {}) | {"type": kind}
        every = amended(described.questions, human, changes, partial(missing_in, params.missing))
        self.described = {field_name(each.id): each for each in every}
        taken = {n for key in TAKEN for n in known.get(key, ())}
        wanted, questions = known["questions"], []
        for each in every:
            for item, column in zip(items_of(each), columns_of(each, human), strict=False):
                if not column:
                    human.column(item.name, "questionnaire")  # it raises, with a suggestion
            key, parts = field_name(each.id), {*map(field_name, each.columns)}
            if key in wanted or (not wanted and (parts or key not in taken)):
                questions += without_columns(each, taken - wanted)
            elif parts & wanted:
                questions += without_columns(each, parts - wanted)
        used = {column.name for each in questions for column in columns_of(each, human) if column}
        used |= {column.name for name in taken if (column := human.find(name))}
        for name in (column.name for column in human.columns.values() if column.name not in used):
            why = "It is not among the questions that were given."
            self.left_out.append(("column", name, described.ignored.get(name, why)))
        if not 0 < len(questions) <= MAX_QUESTIONS:
            raise InputError(
                f"{human.source}: it has {len(questions):,} questions. "
                f"List 1 to {MAX_QUESTIONS} in `questions`."
            )
        return questions

    def _values(self, name: str, question: Question) -> Values:
        """A table's answers, with a note of those that the question does not provide for."""
        export = self.exports[name]
        values = read_answers(question, export)
        for item, column in zip(items_of(question), columns_of(question, export), strict=False):
            if not column or question.doubt:
                continue
            own, points = values[item.name], item.points or range(len(item.options))
            if question.type == "choice" and OTHER in question.options:
                # What a panel often says and nobody real did, such as a refusal, is no write-in.
                said = {a.words for a in self.human.column(question.id, "questionnaire").answers}
                other = points[question.options.index(OTHER)]
                often = max(MIN_PEOPLE, len(own) / 20)
                new = [a.cell for a in column.answers if a.people >= often and a.words not in said]
                own[column.cells.isin(new) & (own == other)] = OFF_SCALE
            given = own.to_numpy()
            listed = np.isin(given.round(9), np.round(points, 9))
            if item.type == "number":  # a new sample passes the old one's ends, and is no stray
                listed = (given >= 0) & (given <= 1) | (name != HUMAN)
            outside = (given == OFF_SCALE) | (np.isfinite(given) & ~listed)
            if not outside.any():
                continue
            line = own.index[outside][0]
            if name == HUMAN and not question.strays and item.type != "number":
                raise InputError(
                    f"{place(export.source, line)}: {item.name}: '{column.cells[line][:40]}' is "
                    f"not among its options ({some(question.options)}). Correct it, or add it to "
                    "`options` or `no_answer` in the questionnaire, or to `scales` or `missing`."
                )
            # Words may be a write-in, so only a number is quoted.
            numeric = {a.cell for a in column.answers if a.number is not None and len(a.cell) < 9}
            quoted = f" ({column.cells[line]})" if column.cells[line] in numeric else ""
            self.notes.setdefault(question.id, []).append(
                f"{outside.sum():,} stray, first in {self._place(name, line)}{quoted}"
            )
        return values

    def _doubt(self, name: str, question: Question, real: Values, ours: Values) -> str:
        """What to declare, if `unsure` codes that only people gave would decide the finding."""
        if question.doubt or not (question.unsure and ours):
            return question.doubt
        otherwise = question.model_copy(update={"no_answer": question.no_answer + question.unsure})
        sides = [read_answers(otherwise, self.exports[n]) for n in (HUMAN, name)]
        theirs, own = (
            (np.isfinite([*before.values()]) & ~np.isfinite([*after.values()])).any(axis=0)
            for before, after in zip((real, ours), sides, strict=True)
        )
        # Chance may explain that only people gave them.
        if own.any() or (theirs.size / (theirs.size + own.size)) ** theirs.sum() > 0.05:
            return ""
        pairs = ([side[item][np.isfinite(side[item])] for side in sides] for item in ours)
        if any(min(map(len, pair)) and stats.ks_2samp(*pair).pvalue < 0.001 for pair in pairs):
            return ""  # it differs on either reading
        if question.type == "multi":
            return (
                "Only people ticked nothing. If they were not asked, list '' in `missing`. "
                "Otherwise set its type to multi in `types`."
            )
        return (
            f"Only people answered {' or '.join(question.unsure)}. If that means no answer, list "
            "it in `missing`. Otherwise give the options in `scales`."
        )

    def _weights(self, name: str) -> np.ndarray:
        """A twin takes its person's weight. Toplines have been weighted already."""
        if name in self.wholes:
            return self.wholes[name].astype(float)
        export = self.human if self.matched else self.exports[name]
        if not (column := export.find(self.params.weight or "")):
            unused = [c.name for c in export.columns.values() if not_asked(c) == WEIGHTS]
            if self.params.weight:
                self.cautions.append(f"{name} has no {self.params.weight}, so it is unweighted.")
            elif unused and (name == HUMAN or not self.matched):
                self.cautions.append(
                    f"{name}: {some(unused)} seems to hold weights, which are not used. Name it in "
                    "`weight` or, if it is a question, in `types`."
                )
            return np.ones(len(export.lines))
        weights = numbers(column.cells, export.source)
        for line in weights.index[~(weights >= 0)]:
            raise InputError(f"{place(export.source, line)}: {column.name}: give 0 or more.")
        if not weights.any():
            raise InputError(f"{export.source}: {column.name}: all are 0. Give each its weight.")
        return weights.to_numpy()

    def _trait(self, name: str, trait: str) -> pd.Series:
        """A column of the profile, as numbers if it has many, or else as labels."""
        column = self.human.column(trait, "profile")
        question = self.described.get(field_name(column.name))
        if not question or question.type not in ("choice", "scale", "number"):
            question = describe(column, "choice", missing_in(self.params.missing, trait))
        export = self.exports[name]
        given = export.column(trait, "groups").cells.ne("")
        if not (items := items_of(question)):
            return pd.Series(None, export.lines, dtype=object)
        values = read_answers(question, export)[(item := items[0]).name]
        if count := (~np.isfinite(values) & given).sum():
            self.cautions.append(f"{name}: {column.name}: {count:,} cells are taken for blanks.")
        values = values.where(np.isfinite(values))
        if item.ends and len(item.options) > MAX_GROUPS:
            return item.in_units(values)
        points = item.points or range(len(item.options))
        return values.map(dict(zip(points, item.options, strict=True))).astype(object)

    def _groups(self, name: str) -> pd.DataFrame:
        """Numbers with many values are split at the real respondents' median."""
        name = HUMAN if self.matched else name
        if name in self.groups:
            return self.groups[name]
        groups = pd.DataFrame(index=self.exports[name].lines)
        for trait in self.params.groups or filter(self.exports[name].find, self.params.profile):
            real, own = self._trait(HUMAN, trait), self._trait(name, trait)
            if real.dtype == float:
                words = {True: f"over {real.median():.4g}", False: f"up to {real.median():.4g}"}
                own = (own > real.median()).map(words).where(own.notna())
            elif absent := sorted({*real.dropna()} - {*own.dropna()}):
                self.cautions.append(f"{name}: {trait}: it has nobody in {some(absent)}.")
            groups[self.human.column(trait, "groups").name] = own
        return self.groups.setdefault(name, groups.reset_index(drop=True))

    def _clusters(self, name: str) -> np.ndarray | None:
        """A number for each row's. One that the real table has too keeps its number there."""
        if not (key := self.params.cluster):
            return None
        export = self.human if self.matched else self.exports[name]
        real, own = (side.column(key, "cluster").cells for side in (self.human, export))
        for line in own.index[own == ""]:
            raise InputError(f"{place(export.source, line)}: {key}: blank. Name its cluster.")
        return pd.factorize(pd.concat([real, own]).str.casefold())[0][len(real) :]

    def _variable(self, name: str, variable: str) -> pd.Series:
        """A column of the formula, as numbers in its own units, or as categories.

        Words that are the outcome count from 1 in their order, and two options are 0 and 1. A twin
        that lacks another column has its person's.
        """
        key = field_name((column := self.human.column(variable, "formula")).name)
        questions = self.described.values()
        known = (q for q in questions if any(field_name(i.name) == key for i in items_of(q)))
        question = next(known, None) or describe(column, None, missing_in(self.params.missing, key))
        item = next((i for i in items_of(question) if field_name(i.name) == key), None)
        if not item or question.doubt:
            raise InputError(f"formula: {variable} cannot be read. Set its type in `types`.")
        if self.matched and variable != self.variables[0] and not self.exports[name].find(key):
            name = HUMAN
        self.exports[name].column(variable, "formula")
        values = read_answers(question, self.exports[name])[item.name].reindex(self.lines[name])
        values = values.where(np.isfinite(values)).reset_index(drop=True)
        is_compared = re.search("[=<>].*~", self.params.formula or "")  # as in I(buy == 'Yes')
        is_outcome = variable == self.variables[0] and not is_compared
        if item.ends or item.type in ("multi", "rank"):
            return item.in_units(values) + (item.type == "rank")
        if is_outcome and item.points:
            return item.in_units(values) + (len(item.options) > 2)
        labels = question.figures or item.options
        values = values.map(dict(zip(item.points or range(len(labels)), labels, strict=True)))
        if is_outcome and question.figures:
            return values
        return values.astype(pd.CategoricalDtype(labels))

    def _open_answers(self, name: str, question: Question) -> dict[str, float]:
        """The figures of an open question, if both tables have enough answers to it."""
        texts = []
        for side in (HUMAN, name):
            column = self.exports[side].find(question.id, question.text)
            if side in self.wholes or not column:
                return {}
            answers = (answer for answer in column.answers if not answer.is_missing)
            said = [answer.cell for answer in answers if not answer.is_among(question.no_answer)]
            cells = column.cells.reindex(self.lines[side]).reset_index(drop=True)
            texts.append(cells[cells.isin(said)])
        return open_answers.figures(texts[0], texts[1], self.matched)

    def _table(
        self, name: str, questions: list[Question], real: dict[str, Values], advance: Advance
    ) -> Table:
        answers, doubts, lines, used = dict[str, Any](), {}, self.lines[name], set()
        for question in questions:
            own = real[question.id] if name == HUMAN else self._values(name, question)
            used |= {c.name for c in columns_of(question, self.exports[name]) if c}
            if name != HUMAN and (doubt := self._doubt(name, question, real[question.id], own)):
                doubts[question.id] = doubt
            answers |= {item: values.reindex(lines).to_numpy() for item, values in own.items()}
            advance(1)
        if name != HUMAN:
            export = self.exports[name]
            if not (used or self.open[name]):
                raise InputError(
                    f"{export.source}: it shares no question with {self.human.source}, which has "
                    f"{some([each.id for each in questions])}. Rename its columns to match."
                )
            extra = (c.name for c in export.columns.values() if c.name not in used)
            alone = (each for each in extra if not self.human.find(each))
            self.left_out += [("column", each, f"Only {name} has it.") for each in alone]
        table = pd.DataFrame(answers, index=range(len(lines)))
        terms = self._weights(name), np.asarray(lines > 0), self._groups(name), doubts
        variables = pd.DataFrame({each: self._variable(name, each) for each in self.variables})
        return Table(
            table, *terms, self._clusters(name), variables, name in self.wholes, self.open[name]
        )

    def survey(self) -> Survey:
        every = self._questions()
        real = {each.id: self._values(HUMAN, each) for each in every}
        questions, skipped = [], dict[str, list[str]]()
        texts = [each for each in every if each.type == "text" and not each.doubt]
        self.open = {
            name: {
                q.id: row for q in texts if name != HUMAN and (row := self._open_answers(name, q))
            }
            for name in self.exports
        }
        for each in every:
            count = max((np.isfinite(own).sum() for own in real[each.id].values()), default=0)
            if each.doubt or count >= MIN_GROUP:
                questions.append(each)
                continue
            if any(each.id in figures for figures in self.open.values()):
                continue
            why = f"Under {MIN_GROUP} people answered."
            if each.type == "text":
                why = "It seems to be free text. If it is closed, give its options in `scales`."
            skipped.setdefault(why, []).append(each.id)
            self.left_out.append(("question", each.id, why))
        self.cautions += [f"Not compared: {some(names)}. {why}" for why, names in skipped.items()]
        if not (questions or any(self.open.values())):
            raise InputError(f"{self.human.source}: no closed question. {' '.join(self.cautions)}")
        with progress("Reading answers", len(questions) * len(self.exports)) as advance:
            tables = {name: self._table(name, questions, real, advance) for name in self.exports}
        profile = pd.DataFrame({trait: self._trait(HUMAN, trait) for trait in self.params.profile})
        self._caution_of(questions)
        rows = Questionnaire(questions=every).table.to_dict("records")
        rows = [row | {"notes": "; ".join(self.notes.get(row["question"], []))} for row in rows]
        items = [item for each in questions if not each.doubt for item in items_of(each)]
        answered = np.isfinite(tables[HUMAN].answers.astype(float)).sum()
        items = [item for item in items if answered[item.name] >= MIN_GROUP]
        scales = {field_name(i.name): i for i in items if i.points}
        for name in (name for name in self.params.concepts if name not in scales):
            raise InputError(
                f"concepts: '{name}' is no scale that is compared. {suggest(name, scales)}"
            )
        if len({tuple(scales[name].options) for name in self.params.concepts}) > 1:
            raise InputError("concepts: their options differ. Give them the same ones in `scales`.")
        told = rows, self.left_out, list(dict.fromkeys(self.cautions)), dict(_wording(every))
        return Survey(items, tables, self.matched, profile.reset_index(drop=True), *told)

    def _caution_of(self, questions: list[Question]) -> None:
        """Says what was inferred that a reader may want to correct."""
        if noted := [f"{shortened(name)}: {'; '.join(own)}." for name, own in self.notes.items()]:
            self.cautions.append(
                f"Some answers are outside the options, or far out. {' '.join(noted[:3])} Correct "
                "them, or declare them in `scales` or `missing`. The table of questions has all."
            )
        if self.params.questionnaire or self.listed:
            return
        declared = {*self.params.types, *self.params.scales}
        inferred = [each for each in questions if field_name(each.id) not in declared]
        guesses: dict[str, list[str]] = {}
        for each in inferred:
            codes = set(each.no_answer) - set(missing_in(self.params.missing, each.id))
            guesses.setdefault(CODES, []).extend(sorted(codes))
            cells = self.human.find(each.id)
            bare = (a for a in (cells.answers if cells else ()) if a.cell in codes and a.number)
            if sum(answer.people for answer in bare) > len(self.human.lines) / 4:
                guesses.setdefault(MANY, []).append(each.id)
            if each.type == "scale" and each.codes and not in_order(each.options):
                guesses.setdefault(BY_CODE, []).append(each.id)
            elif (
                each.type == "choice"
                and each.options[2:]
                and (each.codes or seems_graded(each.options))
            ):
                guesses.setdefault(UNORDERED, []).append(each.id)
        self.cautions += [
            t.format(some([*dict.fromkeys(own)])) for t, own in guesses.items() if own
        ]
