"""Public datasets: finding them on disk, and fetching them from their pinned sources.

Each comes from one git commit. A commit's id is a checksum of all its files, and git verifies it.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from simkit.errors import InputError, SimkitError, suggest
from simkit.io.frames import Frame, TableSource
from simkit.io.upstream.catalogue import DATASETS, Dataset
from simkit.settings import resolve, setting, user_cache

GITHUB = "https://github.com"
TIMEOUT = 3600


def _dataset(name: str) -> Dataset:
    if name not in DATASETS:
        raise InputError(f"no dataset is named '{name}'. {suggest(name, DATASETS)}")
    return DATASETS[name]


def family(name: str) -> list[str]:
    """The datasets that a name stands for: its own, those of its family, or `all`."""
    found = [each for each in DATASETS if name in ("all", each) or each.startswith(f"{name}-")]
    return found or [name]


def find_file(place: str) -> Path | None:
    """That path in `SIMKIT_DATA`, or else in the user's cache. This never uses the network."""
    named = setting("SIMKIT_DATA")
    folders = [*([resolve(named)] if named else []), user_cache() / "data"]
    return next(filter(Path.exists, (folder / place for folder in folders)), None)


def find_dataset(name: str) -> Path | None:
    return find_file(_dataset(name).place)


def require_dataset(name: str) -> Path:
    if found := find_dataset(name):
        return found
    raise InputError(
        f"the dataset '{name}' is not here. Run `simkit fetch {name}`, or set SIMKIT_DATA to a "
        f"folder that holds {DATASETS[name].place}."
    )


def locate(name: str | Path) -> Path:
    """A path, or else the dataset of that name."""
    path = resolve(name)
    return require_dataset(str(name)) if str(name) in DATASETS and not path.exists() else path


def fetch(name: str) -> Path:
    """Downloads a public dataset, unless it is here already. It appears only when complete.

    Args:
        name: One of the names in docs/datasets.md.

    Returns:
        The path of its file or folder.

    Example:
        >>> pd.read_csv(simkit.fetch("upworthy"))  # doctest: +SKIP
    """
    if found := find_dataset(name):
        return found
    dataset = DATASETS[name]
    target = user_cache() / "data" / dataset.place
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".fetching-", dir=target.parent) as scratch:
            checkout, draft = Path(scratch, "checkout"), Path(scratch, target.name)
            _check_out(dataset, checkout)
            dataset.build(checkout, draft)
            draft.replace(target)
    except OSError as error:
        raise SimkitError(f"{target}: cannot be written ({error}). Check the disk.") from None
    return target


def _check_out(dataset: Dataset, folder: Path) -> None:
    """Downloads only the wanted files of the one commit. `SIMKIT_GIT_HOST` names a mirror."""
    url = f"{(setting('SIMKIT_GIT_HOST') or GITHUB).rstrip('/')}/{dataset.repository}"
    if not shutil.which("git"):
        raise SimkitError("Fetching needs git. Install it, or set SIMKIT_DATA to the datasets.")
    folder.mkdir()
    # A hook or an alias may have set variables that would point git at the user's own repository.
    hidden = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
    environment = {key: value for key, value in os.environ.items() if key not in hidden}
    environment |= {"GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "1"}
    for step in (
        ["init", "--quiet"],
        ["remote", "add", "origin", url],
        ["sparse-checkout", "set", "--no-cone", *dataset.wanted],
        ["fetch", "--quiet", "--depth=1", "--filter=blob:none", "origin", dataset.commit],
        ["-c", "core.autocrlf=false", "checkout", "--quiet", dataset.commit],
    ):
        try:
            subprocess.run(
                ["git", *step],
                cwd=folder,
                env=environment,
                timeout=TIMEOUT,
                check=True,
                capture_output=True,
            )
        except subprocess.SubprocessError as error:
            said = (getattr(error, "stderr", None) or b"no answer").decode(errors="replace")
            raise SimkitError(
                f"{url}: commit {dataset.commit[:12]} could not be fetched "
                f"({' '.join(said.split())[:200]}). Check your connection, or set SIMKIT_DATA to a "
                f"folder that holds {dataset.place}."
            ) from None


def locate_table(source: str | Frame) -> TableSource:
    """As `locate`, for a parameter that may also hold a DataFrame."""
    return source if isinstance(source, Frame) else locate(source)
