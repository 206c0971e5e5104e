"""From a task file and its table to people."""

import pkgutil
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from importlib import import_module
from itertools import filterfalse
from pathlib import Path
from unicodedata import normalize

import pandas as pd

from simkit.errors import InputError, placed, suggest
from simkit.io.cases import YAML_SUFFIXES
from simkit.io.datasets import find_file
from simkit.io.frames import Frame, TableSource, place, row_name
from simkit.io.options import is_no_answer, plain
from simkit.io.questionnaire.export import Column
from simkit.io.questionnaire.inference import describe
from simkit.io.records import field_name
from simkit.io.surveys import holds_choices, non_respondents
from simkit.io.tables import read_table
from simkit.io.values import MISSING, numbers
from simkit.privacy import redacted
from simkit.settings import bundled
from simkit.studies.people.data.records import Person, Question, Task
from simkit.studies.people.data.task_file import PLACEHOLDER, ProfileField, TaskFile, read_task_file

ARM = "(arm)"
_NUMBER = re.compile(r"[+\-−]?[.,]?\d[\d.,\s'’]*(e[+-]?\d+)?", re.IGNORECASE)
_SIGNS = re.compile(r"^[$€£¥]\s*|\s*[%$€£¥]$")
_BLANK = MISSING | {"."}  # the dot is Stata's
_FAILED_FORMULA = {"#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"}
_NO_VALUE = _BLANK | _FAILED_FORMULA | {"-", "inf", "-inf"}
NO_ANSWER = "no answer"
NOT_PROFILE = ("id", "task", "situation", "question", "answer")

Fact = tuple[str, float | str]  # as a prompt shows it, and as a fitted model takes it

PACKAGES = {"causaldata": "causaldata", "statsmodels": "statsmodels.datasets"}


def load_tasks(place: str | Path, names: Sequence[str] | None = None) -> list[Task]:
    """One task file, or those `names` in a folder, or all there but the shared `_parts`."""
    path = bundled(str(place))
    if not path.exists():
        raise InputError(f"cases: {place}: no such file or folder. Name a folder of task files.")
    listed = sorted(path.iterdir()) if path.is_dir() else [path]
    files: dict[str, Path] = {}
    for file in listed:
        shared = path.is_dir() and file.name.startswith(("_", "."))
        is_task = file.suffix.lower() in YAML_SUFFIXES and not shared
        if is_task and files.setdefault(file.stem, file) != file:
            raise InputError(f"cases: two files in {place} are named {file.stem}. Rename one.")
    if not files:
        raise InputError(f"cases: {place} holds no task file. A task is a .yaml file.")
    for name in names or ():
        if name not in files:
            raise InputError(f"tasks: {place} has no task '{name}'. {suggest(name, files)}")
    return [load_task(files[name]) for name in dict.fromkeys(names or files)]


def load_task(path: str | Path) -> Task:
    """Everyone in the task's table who has an answer and, if there are arms, an arm."""
    path = Path(path)
    spec = read_task_file(path)
    with placed(path):
        return _build(spec, path)


def tasks_in(frame: Frame) -> list[Task]:
    """A task for each `question` of a table that has a row per person, with their `answer`.

    `id`, `task` and `situation` are optional, and every other column is the profile.
    """
    table, tasks = read_table(frame, ["question", "answer"]), []
    profile = [name for name in table if name not in NOT_PROFILE]
    for number, (question, rows) in enumerate(table.groupby("question", sort=False), 1):
        asked = describe(Column("answer", rows["answer"]))
        if asked.type != "scale" or asked.strays:  # every answer is then an option of its own
            cells = rows["answer"][~rows["answer"].map(plain).isin(_BLANK)]
            labels = sorted(cells.groupby(cells.map(plain)).first())
            asked = asked.model_copy(update={"options": [*filterfalse(is_no_answer, labels)]})
        fields = {
            "table": frame.name,
            "id": "id" if "id" in rows else None,
            "profile": profile,
            "situation": "{situation}" if "situation" in rows else "",
            "question": question,
            "outcome": "answer",
            "options": asked.options,
            "ordered": asked.type == "scale",
            "missing": asked.no_answer,
        }
        positions = rows.index - 2  # lines count from 1, and the first is the header
        part = Frame(frame.table.iloc[positions].set_axis(frame.labels[positions]), frame.name)
        name = next(iter(rows.get("task", ())), "") or f"question_{number}"
        tasks.append(_build(TaskFile.parse(fields, frame), Path(f"{name}.yaml"), part))
    return tasks


def _build(spec: TaskFile, path: Path, given: Frame | None = None) -> Task:
    named = [spec.id, spec.arm, spec.cluster, *spec.outcomes, *spec.quoted]
    columns = list(dict.fromkeys(filter(None, [*named, *([] if spec.profiles else spec.profile)])))
    table, source = open_table(given or spec.table, path.parent, columns)
    reasons = {line: f"marked as {kind}" for line, kind in non_respondents(table).items()}
    if spec.id:  # someone who left before giving an id
        unfilled = table.index[(table[[spec.id, *spec.outcomes]] == "").all(axis=1)]
        reasons = dict.fromkeys(unfilled, NO_ANSWER) | reasons
    # Without an id column a person is the number of their row, whatever is left out above it.
    ids = _ids(table.drop(list(reasons)) if spec.id else table, spec.id, source)
    table = table.drop(list(reasons))
    ids = {line: ids[line] for line in table.index}
    profiles = _profiles(spec, path.parent, table, ids, source)
    quoted = {name: _facts(table[name], ProfileField(label=name), source) for name in spec.quoted}
    study = Path(spec.table.rpartition(":")[2]).stem
    panel = spec.panel or study  # tasks on one table hold the same people, said or not
    ordered = spec.ordered or bool(spec.scale)

    people = []
    for line, row in table[columns].to_dict("index").items():
        where = place(source, line)
        name = _arm_of(spec, row, where)
        arm = spec.arms.get(name)
        if spec.arms and not arm:
            reasons[line] = "in no arm" if spec.arm else NO_ANSWER
            continue
        column = (arm and arm.outcome) or spec.outcome
        codes = (arm and arm.codes) or spec.codes
        answer = _answer(spec, row, column, codes, where)
        if answer is None:
            reasons[line] = NO_ANSWER
            continue
        wording = " ".join(filter(None, [spec.situation, arm.text if arm else ""]))
        stated = {n: quoted[n].get(line) for n in map(field_name, PLACEHOLDER.findall(wording))}
        situation, details = _situation(wording, stated, where)
        facts = profiles[line]
        features = {label: value for label, (_, value) in facts.items()} | details
        profile = {label: text for label, (text, _) in facts.items()}
        features |= {ARM: name} if arm else {}
        question = Question(
            path.stem, profile, situation, spec.question, spec.labels, ordered, features
        )
        village = redacted(plain(row[spec.cluster])) if spec.cluster else ""
        cluster = f"{spec.cluster} {village}" if village not in MISSING else ids[line]
        retest = _answer(spec, row, spec.retest, codes, where)
        people.append(Person(ids[line], question, answer, f"{panel}/{cluster}", name, retest))
    if not people:
        why = "".join(f" {n} rows: {reason}." for reason, n in Counter(reasons.values()).items())
        raise InputError(f"{source}: nobody has an answer.{why} Check `outcome` and `missing`.")
    return Task(
        name=path.stem,
        title=spec.title or path.stem,
        credit=spec.credit,
        panel=panel,
        options=spec.labels,
        ordered=ordered,
        people=tuple(people),
        fields=tuple(field.label for field in spec.profile.values()),
        groups=tuple(spec.profile[column].label for column in spec.groups),
        arms=tuple(spec.arms),
        left_out=len(reasons),
        study=study,
        reasons=Counter(reasons.values()),
    )


def _ids(table: pd.DataFrame, column: str | None, source: TableSource) -> dict[int, str]:
    """Each line's person: the id column, or else the row's number."""
    if column is None:
        return {line: str(number) for number, line in enumerate(table.index, 1)}
    lines: dict[str, int] = {}
    for line, cell in table[column].items():
        name = re.sub(r"^(\d+)[.,]0$", r"\1", cell)
        if not name:
            raise InputError(f"{place(source, line)}: {column}: blank. Give every person an id.")
        if lines.setdefault(name, line) != line:
            raise InputError(
                f"{source}: {column}: the person '{name}' is on "
                f"{row_name(source, lines[name], line)}. Keep one row for each person."
            )
    return redacted({line: name for name, line in lines.items()})


def _profiles(
    spec: TaskFile, beside: Path, table: pd.DataFrame, ids: Mapping[int, str], source: TableSource
) -> dict[int, dict[str, Fact]]:
    """Each line's profile by label, without the fields that it lacks."""
    rows = {line: line for line in ids}
    if other := spec.profiles:
        table, source = open_table(other.table, beside, [other.id, *spec.profile])
        table = table.drop(list(non_respondents(table)))
        lines = {name: line for line, name in _ids(table, other.id, source).items()}
        if absent := [name for name in ids.values() if name not in lines]:
            raise InputError(
                f"{source}: {other.id}: no profile for the person '{absent[0]}' ({len(absent)} "
                "such in all). Add their rows, or check that both tables use the same ids."
            )
        rows = {line: lines[name] for line, name in ids.items()}
    # A code such as -99 means the same in every column, where 9 may be a real age.
    unanswered = [code for code in spec.missing if re.fullmatch(r"-\d+", code)]
    columns = {
        f.label: _facts(
            table[name], f.model_copy(update={"missing": f.missing + unanswered}), source
        )
        for name, f in spec.profile.items()
    }
    return {
        line: {label: facts[row] for label, facts in columns.items() if row in facts}
        for line, row in rows.items()
    }


def _facts(column: pd.Series, field: ProfileField, source: TableSource) -> dict[int, Fact]:
    """A column by line, without its blanks. It counts as numbers if nearly all of it is."""
    absent = (_NO_VALUE | set(field.missing)) - field.values.keys()
    cells = column[~column.map(plain).isin(absent)].map(lambda c: " ".join(c.split()))
    cells = cells.groupby(cells.map(str.lower)).transform("first")  # Male and male are one group
    cells.attrs = column.attrs
    if (ticked := holds_choices(cells)) or field.values:
        labels = cells.map(lambda cell: _labelled(cell, field.values, ticked))
        return {line: (label, label) for line, label in labels.items()}
    bare = cells.map(lambda cell: _SIGNS.sub("", normalize("NFKC", cell)))
    numeric = bare.map(lambda cell: bool(_NUMBER.fullmatch(cell))).astype(bool)
    # A stray word among numbers, such as "89 or older", stays a category of its own.
    facts: dict[int, Fact] = {line: (cell, cell) for line, cell in cells.items()}
    if cells.empty or numeric.mean() < 0.9 or any(re.fullmatch(r"0\d{2,}", c) for c in cells):
        return facts
    bare.attrs = column.attrs
    values = numbers(bare[numeric], source, counts=True)
    if field.percent and (values[bare == cells].abs() > 1).mean() > 0.5:
        raise InputError(
            f"{source}: {column.name}: `percent` is for shares such as 0.45. For 45, write "
            '`unit: "%"` in its place.'
        )
    for line, value in values.items():
        text = f"{value:.0%}" if field.percent else f"{value:.2f}".rstrip("0").rstrip(".")
        text = f"{value:.2g}" if 0 < abs(value) < 0.01 and not field.percent else text
        signed = bool(_SIGNS.search(cells[line]))
        facts[line] = (cells[line] if signed else f"{text} {field.unit}".strip(), value)
    return facts


def _labelled(cell: str, values: Mapping[str, str], ticked: bool) -> str:
    """A code's label, or those of the codes of several boxes that were `ticked`."""
    if ticked and values and plain(cell) not in values:
        return ", ".join(values.get(plain(part), part.strip()) for part in cell.split(","))
    return values.get(plain(cell), cell)


def _arm_of(spec: TaskFile, row: Mapping[str, str], where: str) -> str:
    blank = _BLANK | set(spec.missing)
    if spec.arm:
        known = {arm.when or plain(name): name for name, arm in spec.arms.items()}
        cell = plain(row[spec.arm])
        if cell not in known and cell not in blank:
            raise InputError(
                f"{where}: {spec.arm}: '{row[spec.arm][:60]}' is in no arm. Add it to `arms`, "
                f"which has {', '.join(known)}."
            )
        return known.get(cell, "")
    filled = [name for name, arm in spec.arms.items() if plain(row[str(arm.outcome)]) not in blank]
    if len(filled) > 1:
        raise InputError(f"{where}: has answers in the arms {' and '.join(filled)}. Keep one.")
    return filled[0] if filled else ""


def _answer(
    spec: TaskFile, row: Mapping[str, str], column: str | None, codes: Mapping[str, str], where: str
) -> str | None:
    """The option in that column, given by its code or its label, or None for no answer."""
    if column is None or (cell := plain(row[column])) in spec.missing:
        return None
    known = {plain(label): label for label in spec.labels} | dict(codes)
    if cell in known:
        return known[cell]
    if cell in _BLANK or is_no_answer(cell):
        return None
    raise InputError(
        f"{where}: {column}: '{row[column][:60]}' is not among the options "
        f"({', '.join(codes)}). Correct it, or add it to `options` or to `missing`."
    )


def _situation(
    wording: str, stated: Mapping[str, Fact | None], where: str
) -> tuple[str, dict[str, float | str]]:
    """The wording with its braces filled in, and the values that went there."""
    facts = {name: fact for name, fact in stated.items() if fact}
    for name in stated.keys() - facts.keys():
        raise InputError(f"{where}: {name}: blank, yet the situation quotes it. Fill it in.")
    text = PLACEHOLDER.sub(lambda match: facts[field_name(match[1])][0], wording)
    return text, {f"({name})": value for name, (_, value) in facts.items()}


def dataset(name: str) -> Path:
    """A file of the data folder, or an error that says how to get it."""
    if path := find_file(name):
        return path
    raise InputError(
        f"{name}: no such file among the datasets. Run `simkit fetch people`, or set SIMKIT_DATA "
        "to the folder that holds it."
    )


def open_table(
    name: str | Frame, beside: Path, required: Sequence[str]
) -> tuple[pd.DataFrame, TableSource]:
    """The table as text, and its source. `name` is a path, `data:PATH` or `PACKAGE:SET`."""
    if isinstance(name, Frame):
        return read_table(name, required, optional=()), name
    kind, _, rest = name.partition(":")
    if kind not in PACKAGES:
        path = dataset(rest) if kind == "data" else beside / Path(name).expanduser()
        return read_table(path, required, optional=()), path
    package = import_module(PACKAGES[kind])
    known = [m.name for m in pkgutil.iter_modules(package.__path__) if m.ispkg]
    known = [module for module in known if hasattr(getattr(package, module, None), "load_pandas")]
    if rest not in known:
        raise InputError(f"table: {kind} has no table '{rest}'. {suggest(rest, known)}")
    return open_table(Frame(getattr(package, rest).load_pandas().data, name), beside, required)
