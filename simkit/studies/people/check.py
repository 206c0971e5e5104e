"""What `simkit check` needs of the people study."""

from pathlib import Path

from simkit.errors import InputError
from simkit.io.cases import YAML_SUFFIXES
from simkit.io.files import read_jsonl, read_yaml
from simkit.io.records import field_name
from simkit.studies.people.data import load_task
from simkit.studies.people.data.stored import read_people_predictions
from simkit.studies.people.metrics.leaks import strongest_columns

TASK_FIELDS = {"table", "extends", "profile", "question", "outcome"}
# A params file may have a `profile` or an `outcome` too.
PARAMS_FIELDS = {"human", "cases", "predictors", "model"}


def is_people_file(file: Path) -> bool:
    """Whether it is a task, a part that tasks share, or a people study's predictions."""
    if file.suffix.lower() in YAML_SUFFIXES:
        fields = set(map(field_name, read_yaml(file)))
        return bool(fields & TASK_FIELDS) and not fields & PARAMS_FIELDS
    if file.suffix.lower() != ".jsonl":
        return False
    first = next((row["prediction"] for _, row in read_jsonl(file) if row.get("prediction")), None)
    return isinstance(first, dict) and bool(first.keys() & {"probabilities", "answers"})


def check_people_file(file: Path) -> tuple[str, int]:
    """The kind of thing that the file holds, and how many. A task is read with its table."""
    if file.suffix.lower() == ".jsonl":
        return "prediction", len(read_people_predictions(file))
    if file.name.startswith("_"):
        return "shared part", 1  # incomplete alone, and checked in each task that extends it
    if flagged := strongest_columns([load_task(file)]).at[0, "flagged"]:
        raise InputError(
            f"{file}: profile: {flagged} gives away the outcome. Unless it was known before the "
            "answer, take it out."
        )
    return "task", 1
