"""`simkit.Questionnaire`, the one description of a survey, and a user's overrides of it."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

import pandas as pd
import yaml

from simkit.errors import InputError
from simkit.io.files import read_yaml, write_text
from simkit.io.options import code_and_words, plain
from simkit.io.questionnaire.export import Export
from simkit.io.questionnaire.inference import Fields, describe, in_parts, not_asked, questions_in
from simkit.io.questionnaire.question import Question
from simkit.io.records import Record, Whole, field_name, format_up_to
from simkit.settings import resolve

FORMAT = 1
Missing = Sequence[Any] | Mapping[str, Sequence[Any]]

_OF_ANY_TYPE = ("id", "text", "no_answer", "summary")


def missing_in(missing: Missing, name: str) -> list[str]:
    """The codes and labels that are declared to be no answer to that question."""
    if isinstance(missing, Mapping):
        missing = {field_name(key): codes for key, codes in missing.items()}.get(
            field_name(name), []
        )
    return list(map(str, missing))


class Questionnaire(Record):
    """A survey's questions, with their wording, type, options and codes for no answer.

    It shows as a table in a notebook. Infer it from the real answers, save it, correct the file,
    and pass that to `simkit.evaluate`.

    Attributes:
        questions: A record for each, with the fields that docs/questionnaire.md describes.
        ignored: The columns that are not questions, each with the reason.

    Example:
        >>> human = pd.DataFrame({"taste": ["Poor", "Fair", "Good"] * 20, "RespId": range(60)})
        >>> simkit.Questionnaire.infer(human).save("survey.yaml")
    """

    format: Annotated[Whole, format_up_to(FORMAT)] = FORMAT
    questions: list[Question]
    ignored: dict[str, str] = {}

    @classmethod
    def infer(cls, human: Any, missing: Missing = ()) -> Self:
        """Describes a table of respondents, from what its file says and then from its values.

        Args:
            human: A DataFrame or a file, with a row for each respondent.
            missing: Further codes and labels that mean no answer, for all questions or by question.

        Returns:
            A `Questionnaire`.

        Example:
            >>> simkit.Questionnaire.infer(pd.DataFrame({"trust": [1, 2, 3, 4, 5, 99] * 10}))
        """
        export = human if isinstance(human, Export) else Export.read(human)
        reasons = {column.name: not_asked(column) for column in export.columns.values()}
        # A box that nobody ticked is blank, and still part of its question.
        asked = [c for c in export.columns.values() if not (reasons[c.name] and c.answers)]
        questions = list(questions_in(asked, lambda name: missing_in(missing, name)))
        used = {name for question in questions for name in question.columns}
        ignored = {name: why for name, why in reasons.items() if why and name not in used}
        return cls(questions=questions, ignored=ignored)

    @classmethod
    def read(cls, given: Any) -> Self:
        """Reads a questionnaire.

        Args:
            given: A YAML file, a list of questions, or a mapping that holds them as `questions`.

        Returns:
            A `Questionnaire`.

        Example:
            >>> simkit.Questionnaire.read([{"id": "buy", "type": "choice", "options": ["A", "B"]}])
        """
        where = "questionnaire"
        if isinstance(given, str | Path):
            where, given = str(given), read_yaml(resolve(given), words=True)
        read = cls.parse({"questions": given} if isinstance(given, list) else given, where)
        for name, count in Counter(field_name(q.id) for q in read.questions).most_common(1):
            if count > 1:
                raise InputError(f"{where}: id: '{name}' names two questions. Rename one.")
        return read

    def save(self, path: str | Path) -> Path:
        """Writes it as YAML, to be corrected and passed back.

        Args:
            path: The file, which is replaced if it exists.

        Returns:
            The file's path.

        Example:
            >>> simkit.Questionnaire.infer(pd.DataFrame({"a": [1, 2, 3]})).save("survey.yaml")
        """
        fields = {"format": FORMAT} | self.model_dump(mode="json", exclude_defaults=True)
        style: dict[str, Any] = {"default_flow_style": None, "sort_keys": False, "width": 100}
        write_text(resolve(path), yaml.safe_dump(fields, allow_unicode=True, **style))
        return Path(path)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each question, with its `text`, `type`, `options`, `no_answer` and `doubt`."""
        rows = []
        for question in self.questions:
            options = (" < " if question.type == "scale" else " | ").join(question.options)
            span = "{:g} to {:g}".format(*question.range) if question.range else options
            rows.append(
                (
                    question.id,
                    question.text,
                    question.type,
                    span,
                    ", ".join(question.no_answer),
                    question.doubt,
                )
            )
        columns = ["question", "text", "type", "options", "no_answer", "doubt"]
        return pd.DataFrame(rows, columns=columns)

    def _repr_html_(self) -> str:
        ignored = pd.DataFrame({"question": [*self.ignored], "text": [*self.ignored.values()]})
        rows = pd.concat([self.table, ignored.assign(type="not a question")]).fillna("")
        return f'<div class="tex2jax_ignore mathjax_ignore">{rows.to_html(index=False)}</div>'


def without_columns(question: Question, names: Collection[str]) -> list[Question]:
    """What is left of a select-all or a ranking without those columns, if anything."""
    kept = [at for at, name in enumerate(question.columns) if field_name(name) not in names]
    if len(kept) == len(question.columns):
        return [question]
    parts = {key: [getattr(question, key)[at] for at in kept] for key in ("columns", "options")}
    if question.type == "rank":  # its places still run to the number of all the options
        places = list(map(str, range(1, len(question.options) + 1)))
        return [Question(id=name, type="scale", options=places) for name in parts["columns"]]
    codes = {code: of for code, of in (question.codes or {}).items() if of in parts["options"]}
    return [question.model_copy(update=parts | {"codes": codes or None})] if kept else []


def amended(
    questions: Sequence[Question],
    export: Export,
    changes: Mapping[str, Mapping[str, Any]],
    missing: Callable[[str], list[str]],
) -> list[Question]:
    """The questions with those fields changed, by name. A name that is new adds a question."""
    ids = {field_name(q.id) for q in questions}
    keys = {n: n if n in ids else field_name(export.column(n, "questions").name) for n in changes}
    apart = {keys[name] for name in changes if changes[name]} - ids
    questions = [rest for q in questions for rest in without_columns(q, apart)]
    fields = {field_name(q.id): q.model_dump(exclude_defaults=True) for q in questions}
    parts = {field_name(name) for q in questions for name in q.columns}
    for name, key in keys.items():
        if changes[name] or not (key in fields or key in parts):
            old = fields.get(key) or {"id": export.column(name, "questions").name}
            fields[key] = _changed(old, changes[name])
    return [_completed(given, export, missing(given["id"])) for given in fields.values()]


def _changed(old: Fields, changed: Mapping[str, Any]) -> Fields:
    """Options outlast a change of type only where it asks less of them. A declaration is sure."""
    kinds = old.get("type"), changed.get("type")
    if "options" not in changed and (kinds[0] == kinds[1] or kinds == ("scale", "choice")):
        return {k: v for k, v in old.items() if k not in ("unsure", "doubt")} | dict(changed)
    given = changed.get("options", [])
    listed = {*map(plain, given), *map(plain, given.values() if isinstance(given, dict) else ())}
    absent = [a for a in old.get("no_answer", []) if not {plain(a), code_and_words(a)[1]} & listed]
    return {k: old[k] for k in _OF_ANY_TYPE if k in old} | {"no_answer": absent} | dict(changed)


def _completed(fields: Fields, export: Export, missing: list[str]) -> Question:
    """Infers the options or the range where they are not given, or `missing` may have set them."""
    kind, listed = fields.get("type"), fields.get("no_answer", [])
    further = {*map(plain, missing)} - {*map(plain, listed)}
    fields = fields | {"no_answer": [*dict.fromkeys([*listed, *missing])]}
    if further and fields.get("doubt"):
        fields, kind = {key: fields[key] for key in _OF_ANY_TYPE if key in fields}, None
    elif kind == "number" and (further or "range" not in fields):
        fields = {key: fields[key] for key in _OF_ANY_TYPE if key in fields}
    elif (
        kind == "scale" and fields.get("options") and Question.parse(fields, export.source).figures
    ):
        fields["options"] = [option for option in fields["options"] if plain(option) not in further]
    if not (
        kind == "text"
        or fields.get("doubt")
        or ("range" if kind == "number" else "options") in fields
    ):
        stem = field_name(fields["id"])
        parts = [c for c in export.columns.values() if field_name(c.parts[0]) == stem]
        if kind in ("multi", "rank") and parts and not export.find(stem):
            inferred = in_parts(kind, fields["id"], parts, fields["no_answer"])
        else:
            inferred = describe(
                export.column(fields["id"], "questionnaire"), kind, fields["no_answer"]
            )
        fields = inferred.model_dump() | {
            k: fields[k] for k in ("id", "text", "summary") if k in fields
        }
    return Question.parse(fields, "questionnaire")
