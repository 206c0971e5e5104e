"""`simkit.survey`: from a questionnaire and a table of personas to a table of answers."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Annotated, Any

import pandas as pd

from simkit.core import folders, outputs
from simkit.core.checks import Check
from simkit.core.context import checked_prompts
from simkit.core.costs import cost_table, model_checks, model_facts, with_dollars
from simkit.core.models import Models
from simkit.core.params import Listed, StudyParams, Table
from simkit.core.predictors import Predictor
from simkit.core.run import CALLS
from simkit.core.trials import Runner, Trial
from simkit.decoding import warn
from simkit.errors import InputError, ModelUnavailable
from simkit.io.frames import Frame, place, refuse_rows, row_name
from simkit.io.options import plain
from simkit.io.personas import read_personas
from simkit.io.questionnaire import Question, Questionnaire
from simkit.io.questionnaire.answers import columns_of
from simkit.io.questionnaire.export import Export
from simkit.io.questionnaire.inference import WEIGHTS, not_asked
from simkit.io.records import field_name
from simkit.llm import Model
from simkit.llm.replies import MAX_OPTIONS
from simkit.privacy import redacted
from simkit.report.sentences import model_line, some
from simkit.seeds import derive_seed
from simkit.settings import resolve
from simkit.studies.survey.interview import PROMPTS, columns_for, dont_know, respondent

NAME = "survey"
OF_STUDIES = "predictors predictions baseline primary margin cases digest n_cases runs minutes"


class SurveyParams(StudyParams):
    """The parameters of `simkit.survey`. Those of the model and its caps are a study's."""

    predictors: list[Any] = [respondent]
    questionnaire: Any
    personas: Table
    id: str | None = None
    profile: Annotated[list[str], Listed] = []
    prompts: dict[str, str] = {}


def _askable(given: Any) -> Sequence[Question]:
    questions = Questionnaire.read(given).questions
    where = given if isinstance(given, str) else "questionnaire"
    for question in (q for q in questions if q.type not in ("number", "text")):
        count = len(question.options)
        most = count if question.type == "multi" else MAX_OPTIONS - len(dont_know(question))
        if not (1 if question.type == "multi" else 2) <= count <= most:
            raise InputError(
                f"{where}: {question.id}: options: found {count}. Give 2 to {MAX_OPTIONS}, "
                "counting any for don't know."
            )
    return questions


def _ids(export: Export, name: str | None) -> pd.Series:
    """Each persona's id as text. Without a column of them, they are numbered from 1."""
    if not (column := export.column(name, "id") if name else export.find("id")):
        return pd.Series(range(1, len(export.lines) + 1), export.lines, name="id")
    ids = column.cells.rename(column.name)
    refuse_rows(export.source, ids == "", f"{ids.name}: blank. Give each an id.")
    for line, repeated in (folded := ids.str.casefold())[folded.duplicated()].items():
        lines = row_name(export.source, ids.index[folded == repeated][0], line)
        raise InputError(
            f"{export.source}: {lines}: {ids.name}: it is repeated. Give each its own."
        )
    return ids


def _arms(question: Question, export: Export, ids: pd.Series, names: list[str], seed: int) -> Any:
    """Each persona's arm: the one in its table, or else one of `names` at random."""
    if not (column := export.find(question.arm_column)):
        key = seed, field_name(question.arm_column)
        return ids.map(lambda each: names[derive_seed(*key, str(each)) % len(names)])
    known = {plain(arm): arm for arm in question.arms}
    labelled = column.cells.map(lambda cell: known.get(plain(column.labels.get(cell, ""))))
    arms = column.cells.map(lambda cell: known.get(plain(cell))).fillna(labelled).fillna("")
    where = f"{column.name}: the question {question.id}"
    for line in arms.index[arms.eq("") & (column.cells.eq("") | (not question.text))]:
        raise InputError(
            f"{place(export.source, line)}: {where} has no wording for this arm. Give one of "
            f"{some(list(question.arms))}, or add it to `arms`."
        )
    for arm in sorted(question.arms.keys() - set(arms)) if arms.eq("").any() else ():
        raise InputError(f"{export.source}: {where} has an arm '{arm}' with nobody. Correct it.")
    return arms


def _sample(
    params: SurveyParams, questions: Sequence[Question], checks: list[Check]
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The columns that go into the table of answers, and what each persona is told, by id."""
    export = Export.read(params.personas, [params.id] if params.id else [])
    ids, experiments = _ids(export, params.id), [each for each in questions if each.arms]
    table, arms = ids.to_frame(), pd.DataFrame(index=export.lines)
    for question in experiments:
        alike = (q for q in experiments if q.arm_column == question.arm_column)
        names = sorted({arm for each in alike for arm in each.arms})
        arms[question.id] = _arms(question, export, ids, names, params.seed)
        if not export.find(question.arm_column):
            table[question.arm_column] = arms[question.id]
    answered = {c.name for question in questions for c in columns_of(question, export) if c}
    listed = [export.column(name, "profile").name for name in params.profile]
    for name in sorted(answered & {ids.name, *listed}):
        raise InputError(f"{export.source}: {name}: a question has this name too. Rename one.")
    design = {c.name for each in experiments if (c := export.find(each.arm_column))}
    design |= {c.name for c in export.columns.values() if not_asked(c) == WEIGHTS} - {*listed}
    kept = [c for c in export.columns.values() if c.name in {*(listed or [c.name]), *design}]
    kept = [column for column in kept if column.name not in {ids.name, *answered}]
    shown = {c.name: c.cells.replace(dict(c.labels)) for c in kept if c.name not in design}
    described = pd.DataFrame(shown, export.lines).assign(index=export.lines)
    if isinstance(export.source, Frame):
        described.index = export.source.labels[export.lines - 2]
    personas, private = read_personas(Frame(described, str(export.source)), listed)
    if not listed and (hidden := [*sorted(answered), *private]):
        text = f"Not shown to the model, as answers or as identifying people: {some(hidden)}."
        checks.append(Check("private_columns", "note", text))
    table = table.assign(**{c.name: c.cells for c in kept if c.name not in private})
    if isinstance(export.source, Frame):  # its columns keep their types
        given = export.source.table.iloc[export.lines - 2].set_axis(export.lines)
        table = table.assign(**{name: given[name] for name in table if name in given})
    told = zip(map(str, personas), arms.to_dict("index").values(), strict=True)
    return table.reset_index(drop=True), dict(zip(map(str, ids), told, strict=True))


def _blanks(trials: Sequence[Trial], questions: Sequence[Question]) -> Iterator[tuple[Any, ...]]:
    for row, trial in enumerate(trials):
        causes = {q.id: trial.error for q in questions} if trial.error else trial.notes
        yield from ((row, *pair) for pair in causes.items())


def field(given: dict[str, Any]) -> pd.DataFrame:
    """Does the work of `simkit.survey`."""
    for name in given.keys() & OF_STUDIES.split():
        raise InputError(f"{name}: it is a parameter of studies, and not of a survey. Remove it.")
    if isinstance(given.get("model"), list | tuple):
        raise InputError("model: a survey takes one. Run it once for each model.")
    if isinstance(listed := given["personas"], list):
        rows = (each if isinstance(each, dict) else {"persona": each} for each in listed)
        given["personas"] = pd.DataFrame(rows)
    model = given.pop("model") if isinstance(given.get("model"), Model) else None
    params, checks = SurveyParams.parse(given, "parameters"), list[Check]()
    questions, prompts = _askable(params.questionnaire), checked_prompts(params.prompts, PROMPTS)
    if bare := [q.id for q in questions if not (q.text or q.arms or " " in q.id)]:
        text = f"These questions have no `text`, so their id was asked: {some(bare)}."
        checks.append(Check("no_wording", "caution", text))
    table, personas = _sample(params, questions, checks)
    if params.output_dir:
        folders.check_free(resolve(params.output_dir), NAME)
    asker = [Predictor(NAME, respondent, {"questions": questions}, prompts=prompts)]
    with Models(params, model) as models:
        models.get_ready(asker)
        terms = 1, params.seed, params.concurrency
        trials = Runner(models, lambda answers, _: answers, lambda *_: (), *terms)(asker, personas)
        facts = {"model": asdict(models.main.info)} | model_facts(models, asker)
        costs = with_dollars(cost_table(trials), models, asker, trials)
    blanks = pd.DataFrame(_blanks(trials, questions), columns=["row", "question", "cause"])
    counts, total = blanks["question"].value_counts().to_dict(), len(trials) * len(questions)
    if counts:
        text = (
            f"{len(blanks):,} of {total:,} answers were refused or unreadable, and are blank: "
            f"{some([f'{name} ({count:,})' for name, count in counts.items()])}. The first cause: "
            f"{redacted(blanks['cause'][0])}"
        )
        if len(blanks) == total:
            raise ModelUnavailable(text)
        checks.append(Check("blank_answers", "caution", text))
    columns = [name for question in questions for name in columns_for(question)]
    table = table.join(pd.DataFrame([trial.prediction or {} for trial in trials], columns=columns))
    for check in checks:
        warn(check.text)
    checks += (check for check in model_checks(facts, trials) if check.code != "unequal_methods")
    if params.output_dir:
        texts = [check.text for check in checks]
        facts |= outputs.spending([*models.calls, *(c for t in trials for c in t.calls)])
        facts |= {"checks": list(map(vars, checks)), "cautions": texts, "lines": []}
        done = f"{len(trials):,} personas were asked {len(questions):,} questions."
        facts["verdict"] = [model_line(models.main.info), done, *texts]
        tables = {"answers": table, "blanks": blanks, "costs": costs}
        manifest = outputs.manifest_of(NAME, params, **facts)
        outputs.save_run(manifest, tables, {CALLS: outputs.call_records(trials)})
    table.attrs["blanks"] = counts
    return table
