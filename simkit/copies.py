"""A workspace's copies of the project's files: making them, and telling when they are outdated.

A workspace records what each copy was when it was made, which tells an edited copy from an old one.
For workspaces from before that record, `released_copies.json` lists the earlier releases' files.
"""

import hashlib
import json
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from simkit.decoding import warn
from simkit.errors import InputError
from simkit.settings import shipped

# Cases and tasks are never renewed, because a user's runs were scored on them.
RENEWABLE = ("notebooks", "params", "docs")
CONTENTS = (*RENEWABLE, "cases", "tasks", "outputs/reference", ".env.example")
RECORD = ".simkit-copies.json"
RELEASED = Path(__file__).with_name("released_copies.json")


@dataclass
class Changes:
    """What was done to a workspace. `set_aside` has the new paths of edited notebooks."""

    copied: list[Path] = field(default_factory=list)
    kept: list[Path] = field(default_factory=list)
    renewed: list[Path] = field(default_factory=list)
    set_aside: list[Path] = field(default_factory=list)


def _cells(notebook: Path, outputs: bool = False) -> Any:
    """Each cell's text, however the file is laid out. A broken notebook gives its bytes."""
    try:
        cells = json.loads(notebook.read_bytes())["cells"]
        return [("".join(cell["source"]), outputs and bool(cell.get("outputs"))) for cell in cells]
    except (ValueError, LookupError, TypeError):
        return notebook.read_bytes()


def digest(file: Path) -> str:
    """A hash of the file. Editing or running a notebook changes it, and merely saving does not."""
    content = _cells(file, outputs=True) if file.suffix == ".ipynb" else file.read_bytes()
    raw = content if isinstance(content, bytes) else json.dumps(content).encode()
    return hashlib.sha256(raw).hexdigest()[:16]


def _read_record(folder: Path) -> dict[str, str]:
    file = folder / RECORD
    try:
        return dict(json.loads(file.read_bytes())) if file.exists() else {}
    except (ValueError, TypeError):
        raise InputError(f"{file}: it is damaged. Delete it, and run this again.") from None


def _is_outdated(copy: Path, name: str, record: dict[str, str]) -> bool:
    """Whether the copy neither equals the project's file of that name, nor was made from it."""
    original = shipped() / name
    if copy.suffix == ".ipynb" and _cells(copy) == _cells(original):
        return False
    return digest(original) not in (digest(copy), record.get(name))


def warn_if_outdated(notebook: Path) -> None:
    """Says so if the notebook is a workspace's copy of ours, and ours has changed since."""
    folder, name = notebook.absolute().parent.parent, f"notebooks/{notebook.name}"
    is_copy = folder / name == notebook.absolute() and notebook.is_file()
    if (
        is_copy
        and (shipped() / name).is_file()
        and _is_outdated(notebook, name, _read_record(folder))
    ):
        warn(
            f"{notebook}: this copy is outdated, and may fail or mislead. Renew it with "
            "`simkit init --update`, which keeps your edited notebooks beside the new ones."
        )


def is_set_aside(notebook: Path) -> bool:
    """Whether it is named as the edited notebooks that an update keeps."""
    return bool(re.search(r"-edited(-\d+)?$", notebook.stem))


def _set_aside(notebook: Path) -> Path:
    endings = ("-edited" if number == 1 else f"-edited-{number}" for number in count(1))
    places = (notebook.with_stem(notebook.stem + ending) for ending in endings)
    return notebook.rename(next(place for place in places if not place.exists()))


def _shipped_files() -> Iterator[str]:
    for source in (shipped() / name for name in CONTENTS):
        for file in sorted(source.rglob("*")) if source.is_dir() else [source]:
            if file.is_file() and ".ipynb_checkpoints" not in file.parts:
                yield file.relative_to(shipped()).as_posix()


def copy_into(folder: Path, update: bool = False) -> Changes:
    """Copies the files that the workspace lacks and, to `update` it, those that are outdated.

    An edited notebook is first set aside. Any other edited file stays as it is, and so does a link.
    A page that the manual no longer has is removed, unless it was edited.
    """
    changes, record = Changes(), _read_record(folder)
    released = json.loads(RELEASED.read_bytes())

    def is_unedited(copy: Path, name: str) -> bool:
        return digest(copy) in (record.get(name), *released.get(name, ()))

    for name in _shipped_files():
        copy, renewable = folder / name, name.startswith(RENEWABLE)
        if not copy.exists() and not copy.is_symlink():
            outcome = changes.copied
        elif not (
            update and renewable and not copy.is_symlink() and _is_outdated(copy, name, record)
        ):
            outcome = changes.kept
        elif is_unedited(copy, name):
            outcome = changes.renewed
        elif copy.suffix == ".ipynb":
            changes.set_aside.append(_set_aside(copy))
            outcome = changes.renewed
        else:
            outcome = changes.kept
        outcome.append(copy)
        if outcome is not changes.kept:
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(shipped() / name, copy)
        if renewable and copy.is_file() and not _is_outdated(copy, name, {}):
            record[name] = digest(shipped() / name)
    for page in (folder / "docs").glob("*.md") if update else ():
        name = f"docs/{page.name}"
        if not page.is_symlink() and is_unedited(page, name) and not (shipped() / name).exists():
            page.unlink()
    if folder.resolve() != shipped().resolve():
        (folder / RECORD).write_text(json.dumps(record, indent=1) + "\n", encoding="utf-8")
    return changes
