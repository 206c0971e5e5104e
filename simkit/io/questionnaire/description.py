"""`simkit.Questionnaire`: the one description of a survey."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Self

import pandas as pd
import yaml

from simkit.errors import InputError
from simkit.io.files import read_yaml, write_text
from simkit.io.questionnaire.export import Export
from simkit.io.questionnaire.layout import not_asked, questions_in
from simkit.io.questionnaire.question import Question
from simkit.io.records import Record, Whole, field_name, format_up_to
from simkit.settings import resolve

FORMAT = 1
Missing = Sequence[Any] | Mapping[str, Sequence[Any]]


def missing_in(missing: Missing, name: str) -> list[str]:
    """The codes and labels that are declared to be no answer to that question."""
    if isinstance(missing, Mapping):
        missing = {field_name(key): own for key, own in missing.items()}.get(field_name(name), [])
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
        for name, count in Counter(field_name(each.id) for each in read.questions).most_common(1):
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
        for each in self.questions:
            options = (" < " if each.type == "scale" else " | ").join(each.options)
            span = "{:g} to {:g}".format(*each.range) if each.range else options
            rows.append(
                (each.id, each.text, each.type, span, ", ".join(each.no_answer), each.doubt)
            )
        columns = ["question", "text", "type", "options", "no_answer", "doubt"]
        return pd.DataFrame(rows, columns=columns)

    def _repr_html_(self) -> str:
        ignored = pd.DataFrame({"question": [*self.ignored], "text": [*self.ignored.values()]})
        rows = pd.concat([self.table, ignored.assign(type="not a question")]).fillna("")
        return f'<div class="tex2jax_ignore mathjax_ignore">{rows.to_html(index=False)}</div>'
