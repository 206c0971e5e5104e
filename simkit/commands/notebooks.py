"""Finding the notebook that a params file belongs to, and checking the file against it."""

import argparse
import ast
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from simkit.api import Run
from simkit.copies import is_set_aside, warn_if_outdated
from simkit.core import earlier
from simkit.core.manifests import MANIFEST, located
from simkit.core.outputs import IN_MEMORY
from simkit.core.params import Params, assigned_names
from simkit.core.plan import check_params
from simkit.core.predictors import is_imported
from simkit.errors import InputError, placed, suggest
from simkit.explore import AuditParams, ExploreParams, LeaderboardParams, PowerParams
from simkit.io.files import parse_yaml, read_text, read_yaml
from simkit.io.records import field_name
from simkit.llm.names import is_automatic
from simkit.settings import bundled, shipped
from simkit.studies.catalogue import STUDIES

_OF_NOTEBOOKS = AuditParams, ExploreParams, LeaderboardParams, PowerParams
SCHEMAS = {kind.__name__: kind for kind in (*(s.Params for s in STUDIES.values()), *_OF_NOTEBOOKS)}


@dataclass(frozen=True)
class Notebook:
    """`defaults` are its parameters cell; `schema` is the `Params` class in its metadata."""

    path: Path
    defaults: dict[str, Any]
    declared: list[str]
    schema: type[Params] | None
    defines_predictors: bool

    @classmethod
    def read(cls, path: Path) -> "Notebook":
        try:
            content = json.loads(read_text(path))
            code = [cell for cell in content["cells"] if cell["cell_type"] == "code"]
        except (json.JSONDecodeError, LookupError, TypeError):
            raise InputError(f"{path}: not a notebook. Save it again from JupyterLab.") from None
        tagged = [cell for cell in code if "parameters" in cell["metadata"].get("tags", [])]
        source = "\n".join("".join(cell["source"]) for cell in tagged)
        schema = _schema(content["metadata"].get("simkit", {}).get("params", ""), path)
        defines = any(re.search(r"^@(\w+\.)?predictor\b", "".join(c["source"]), re.M) for c in code)
        return cls(path, _literals(source), assigned_names(source), schema, defines)

    @property
    def saves_as(self) -> str | None:
        """The name in its manifests, if that can be told without running it."""
        return self.path.stem if (shipped() / "notebooks" / self.path.name).is_file() else None


def _schema(named: str, path: Path) -> type[Params] | None:
    """Only simkit's own classes of parameters are known, because the notebook may be anyone's."""
    if not named.startswith("simkit."):
        return None
    if (name := named.rpartition(":")[2]) not in SCHEMAS:
        raise InputError(f"{path}: simkit.params: no class of parameters is '{named}'. Correct it.")
    return SCHEMAS[name]


def _literals(source: str) -> dict[str, Any]:
    values = {}
    with suppress(SyntaxError, ValueError):  # computed defaults are checked when the notebook runs
        for node in ast.parse(source).body:
            if isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Name):
                values[node.targets[0].id] = ast.literal_eval(node.value)
    return values


def notebook_paths() -> dict[str, Path]:
    """The workspace's notebooks, by name."""
    return {path.stem: path for path in sorted(bundled("notebooks").glob("*.ipynb"))}


def _opened(path: Path) -> Notebook:
    """The warning comes first, because it may be the reason why the notebook cannot be read."""
    warn_if_outdated(path)
    return Notebook.read(path)


def _plain_predictors(parameters: Mapping[str, Any]) -> set[str]:
    """The entries of `predictors` that are only a name."""
    listed = parameters.get("predictors")
    return {e for e in listed if isinstance(e, str)} if isinstance(listed, list | tuple) else set()


def find_notebook(file: Path, parameters: Mapping[str, Any], named: str | None = None) -> Notebook:
    """The notebook that is `named`, or that the file's folder names, or that its content fits."""
    paths = notebook_paths()
    if named and named.endswith(".ipynb"):
        return _opened(Path(named))
    if named and named not in paths:
        raise InputError(f"--notebook: none is named '{named}'. {suggest(named, paths)}")
    if (name := named or file.absolute().parent.name) in paths:
        return _opened(paths[name])

    def fit(notebook: Notebook) -> tuple[int, int]:
        shared = _plain_predictors(parameters) & _plain_predictors(notebook.defaults)
        return len(parameters.keys() & set(notebook.declared)), len(shared)

    notebooks = [_opened(path) for path in paths.values() if not is_set_aside(path)]
    best = [notebook for notebook in notebooks if fit(notebook) == max(map(fit, notebooks))]
    if len(best) != 1:
        raise InputError(
            f"{file}: it could belong to more than one notebook. Put it in params/NOTEBOOK/, or "
            f"pass --notebook. The notebooks are: {', '.join(paths) or 'none here'}."
        )
    return best[0]


@dataclass(frozen=True)
class Job:
    """A checked params file, with the notebook that it runs, and any manifest that it `replays`."""

    file: Path
    notebook: Notebook
    parameters: dict[str, Any]
    replays: dict[str, Any] | None = None

    @property
    def params(self) -> Params | None:
        """The parameters, over the notebook's defaults, if it names a class for them."""
        merged = self.notebook.defaults | self.parameters
        if not (schema := self.notebook.schema) or merged.get("load"):
            return None
        return schema.parse(
            {k: v for k, v in merged.items() if k in schema.model_fields}, self.file
        )

    @property
    def own_code(self) -> list[str]:
        """Each `module:function` that running it would import."""
        entries = getattr(self.params, "predictors", [])
        uses = (e.get("use", e.get("name")) if isinstance(e, Mapping) else e for e in entries)
        return list(dict.fromkeys(filter(is_imported, uses)))

    def check(self) -> None:
        """Checks all that can be without opening a model. It imports the job's `own_code`."""
        # Predictors defined in cells exist only once the notebook runs, and it checks them then.
        if (params := self.params) and not self.notebook.defines_predictors:
            try:
                check_params(params)
            except InputError as error:
                lines = [f"{self.file}: {line}" for line in str(error).split("\n")]
                raise InputError("\n".join(lines)) from None


def _replayed(file: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """A manifest and its parameters, on the model that `auto` stood for then."""
    manifest = Run.read(file.parent).manifest
    given = earlier.stored_params(manifest["notebook"], located(manifest)) | {"output_dir": None}
    if is_automatic(given.get("model")) and manifest.get("model", {}).get("digest"):
        given["model"] = manifest["model"]["name"]
    return manifest, given


def overrides(arguments: argparse.Namespace) -> dict[str, Any]:
    """The parameters that `-p` sets."""
    return {field_name(n): parse_yaml(value, f"-p {n}") for n, value in arguments.parameters}


def plan(
    file: Path,
    changes: Mapping[str, Any] | None = None,
    named: str | None = None,
    check: bool = True,
) -> Job:
    """Reads a params file or a manifest, and checks all that can be without opening a model."""
    file = file / MANIFEST if (file / MANIFEST).is_file() else file
    replays, given = _replayed(file) if file.name == MANIFEST else (None, read_yaml(file))
    named = named or (replays["notebook"] if replays else None)
    parameters = {field_name(name): value for name, value in given.items()}
    if len(parameters) < len(given):
        raise InputError(f"{file}: a parameter is given twice, in different spellings. Remove one.")
    parameters |= {field_name(name): value for name, value in (changes or {}).items()}
    for name in (name for name in parameters if replays and IN_MEMORY in str(parameters[name])):
        raise InputError(
            f"{file}: {name}: it was {IN_MEMORY}, which is not saved. Give a file with `-p {name} "
            "FILE`, or run the Python at the end of the run's report."
        )
    notebook = find_notebook(file, parameters, named)
    with placed(file):
        parameters = earlier.params(parameters, notebook.saves_as)
    declared = {field_name(name): name for name in notebook.declared}
    if unknown := [name for name in parameters if name not in declared]:
        lines = [
            f"{file}: {name}: unknown parameter. {suggest(name, declared)}" for name in unknown
        ]
        raise InputError("\n".join(lines))
    parameters = {declared[name]: value for name, value in parameters.items()}
    job = Job(file, notebook, parameters, replays)
    if check:
        job.check()
    return job
