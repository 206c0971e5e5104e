"""A questionnaire under a user's overrides, with what it leaves out inferred from the answers."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from simkit.io.options import code_and_words, plain
from simkit.io.questionnaire.export import Export
from simkit.io.questionnaire.inference import Fields, describe
from simkit.io.questionnaire.layout import in_parts
from simkit.io.questionnaire.question import Question
from simkit.io.records import field_name

_OF_ANY_TYPE = ("id", "text", "no_answer", "summary")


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
    ids = {field_name(each.id) for each in questions}
    keys = {n: n if n in ids else field_name(export.column(n, "questions").name) for n in changes}
    apart = {keys[name] for name in changes if changes[name]} - ids
    questions = [rest for each in questions for rest in without_columns(each, apart)]
    fields = {field_name(each.id): each.model_dump(exclude_defaults=True) for each in questions}
    parts = {field_name(name) for each in questions for name in each.columns}
    for name, key in keys.items():
        if changes[name] or not (key in fields or key in parts):
            old = fields.get(key) or {"id": export.column(name, "questions").name}
            fields[key] = _changed(old, changes[name])
    return [_completed(own, export, missing(own["id"])) for own in fields.values()]


def _changed(old: Fields, changed: Mapping[str, Any]) -> Fields:
    """Options outlast a change of type only where it asks less of them. A declaration is sure."""
    kinds = old.get("type"), changed.get("type")
    if "options" not in changed and (kinds[0] == kinds[1] or kinds == ("scale", "choice")):
        return {k: v for k, v in old.items() if k not in ("unsure", "doubt")} | dict(changed)
    given = changed.get("options", [])
    listed = {*map(plain, given), *map(plain, given.values() if isinstance(given, dict) else ())}
    absent = [a for a in old.get("no_answer", []) if not {plain(a), code_and_words(a)[1]} & listed]
    return {k: old[k] for k in _OF_ANY_TYPE if k in old} | {"no_answer": absent} | dict(changed)


def _completed(own: Fields, export: Export, missing: list[str]) -> Question:
    """Infers the options or the range where they are not given, or `missing` may have set them."""
    kind, listed = own.get("type"), own.get("no_answer", [])
    further = {*map(plain, missing)} - {*map(plain, listed)}
    own = own | {"no_answer": [*dict.fromkeys([*listed, *missing])]}
    if further and own.get("doubt"):
        own, kind = {key: own[key] for key in _OF_ANY_TYPE if key in own}, None
    elif kind == "number" and (further or "range" not in own):
        own = {key: own[key] for key in _OF_ANY_TYPE if key in own}
    elif kind == "scale" and own.get("options") and Question.parse(own, export.source).figures:
        own["options"] = [each for each in own["options"] if plain(each) not in further]
    if not (
        kind == "text" or own.get("doubt") or ("range" if kind == "number" else "options") in own
    ):
        stem = field_name(own["id"])
        parts = [c for c in export.columns.values() if field_name(c.parts[0]) == stem]
        if kind in ("multi", "rank") and parts and not export.find(stem):
            inferred = in_parts(kind, own["id"], parts, own["no_answer"])
        else:
            inferred = describe(export.column(own["id"], "questionnaire"), kind, own["no_answer"])
        own = inferred.model_dump() | {k: own[k] for k in ("id", "text", "summary") if k in own}
    return Question.parse(own, "questionnaire")
