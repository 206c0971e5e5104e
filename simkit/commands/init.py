"""`simkit init`: a workspace of notebooks, params and cases, for an installed package."""

import argparse
import shutil
from pathlib import Path

from simkit.errors import InputError
from simkit.settings import shipped

CONTENTS = ("notebooks", "params", "cases", "tasks", "docs", "outputs/reference", ".env.example")


def init(arguments: argparse.Namespace) -> int:
    """Copies what is missing. A file that exists is kept as it is."""
    folder: Path = arguments.folder
    copied = kept = 0
    try:
        for name in CONTENTS:
            source = shipped() / name
            for file in sorted(source.rglob("*")) if source.is_dir() else [source]:
                target = folder / file.relative_to(shipped())
                if not file.is_file() or ".ipynb_checkpoints" in file.parts:
                    continue
                if target.exists() or target.is_symlink():
                    kept += 1
                else:
                    target.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(file, target)
                    copied += 1
    except OSError as error:
        raise InputError(
            f"{error.filename}: cannot be written ({error.strerror}). Choose another folder."
        ) from None
    print(
        f"{folder}: {copied} files copied" + (f", and {kept} that existed kept." if kept else ".")
    )
    print("There, try `simkit run params/polls/quick.yaml`, or open notebooks/explore.ipynb.")
    return 0
