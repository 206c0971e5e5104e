"""The parameters that studies share, checked before any work."""

import ast
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import pandas as pd
from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from simkit.core import earlier
from simkit.core.checks import Check
from simkit.core.models import EVERY_MODEL, on_models
from simkit.core.predictors import Predictor, name_of, resolve_predictors
from simkit.errors import InputError, suggest
from simkit.io.files import parse_yaml, read_yaml
from simkit.io.frames import Frame
from simkit.io.records import AboveZero, NotNegative, Positive, Record, Whole, field_name
from simkit.llm import Model, open_model
from simkit.llm.names import CONTEXT_TOKENS, TIMEOUT, is_automatic, split_name
from simkit.privacy import without_keys
from simkit.settings import bundled
from simkit.stats.verdicts import parse_primary


def _as_list(value: Any) -> Any:
    """papermill's own `-p` passes `[a,b]` and `a,b` as text."""
    if not isinstance(value, str):
        return value
    return parse_yaml(value if value.lstrip().startswith("[") else f"[{value}]", "the list")


def _as_text(value: Any) -> Any:
    return str(value) if hasattr(value, "__fspath__") else value


def _as_paths(value: Any) -> Any:
    """One path stands for a list of one."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        return _as_list(value)
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def _as_table(value: Any, info: ValidationInfo) -> Any:
    if isinstance(value, pd.DataFrame):
        return Frame(value, info.field_name or "the table")
    if not isinstance(value := _as_text(value), str | Frame):
        raise ValueError(f"found {value!r:.60}. Give a path or a DataFrame.")
    return value


def _as_entries(value: Any) -> Any:
    """A mapping gives each table its predictor's name."""
    if not isinstance(value, Mapping):
        return _as_paths(value)
    return {k: Frame(v, k) if isinstance(v, pd.DataFrame) else v for k, v in value.items()}


def _as_prices(value: Any) -> Any:
    """By model, where "*" is any other. A price is one number, or those of prompt and output.

    A third is that of the prompt tokens which the service had cached.
    """

    def pair(price: Any) -> Any:
        if isinstance(price, Mapping):
            cached = [price["cached"]] if "cached" in price else []
            return price.get("prompt", price.get("input")), price.get("output"), *cached
        return price if isinstance(price, list | tuple) else (price, price)

    if value is not None and (not isinstance(value, Mapping) or "output" in value):
        value = {EVERY_MODEL: value}
    return {name: pair(price) for name, price in (value or {}).items()}


def _model_name(value: Any) -> Any:
    if isinstance(value, str) and not is_automatic(value):
        split_name(value)
    return value


Listed = BeforeValidator(_as_list)
AnyList = Annotated[list[Any], Listed]
PathText = Annotated[str, BeforeValidator(_as_text)]
PathList = Annotated[list[PathText], BeforeValidator(_as_paths)]
Table = Annotated[Any, BeforeValidator(_as_table)]
Entries = Annotated[list[Table] | dict[str, Table], BeforeValidator(_as_entries)]
PrimaryContrast = Annotated[tuple[str, str] | None, BeforeValidator(parse_primary)]
ModelName = Annotated[str, BeforeValidator(_model_name)]
Price = Annotated[tuple[NotNegative, ...], Field(min_length=2, max_length=3)]
Prices = Annotated[dict[str, Price], BeforeValidator(_as_prices)]
Margin = AboveZero | dict[str, AboveZero] | None


class Params(Record):
    """The parameters of one notebook."""

    output_dir: PathText | None = None

    @model_validator(mode="after")
    def _keys_are_known(self) -> Self:
        """The gate must know them before an error can quote one."""
        without_keys(dict(self))
        return self

    @classmethod
    def from_notebook(cls, variables: Mapping[str, Any]) -> Self:
        """Reads the parameters from a notebook's `globals()`."""
        return cls.parse(notebook_values(variables, cls.model_fields), "parameters")

    def check(self) -> None:
        """Raises an `InputError` for whatever can be seen to be wrong without opening a model."""


def read_params(study: Any, params: Any, overrides: Mapping[str, Any]) -> Any:
    """A study's parameters from a file, a mapping or a record. Errors name any file."""
    where, given = "parameters", dict[str, Any]()
    if isinstance(params, str | Path):
        where, given = str(params), dict(study.notebook_defaults)
        params = read_yaml(bundled(str(params)))
    elif isinstance(params, Params):
        params = {name: getattr(params, name) for name in params.model_fields_set}
    given |= {field_name(k): v for part in (params or {}, overrides) for k, v in part.items()}
    for name in (given := earlier.params(given)):
        if name not in (known := study.Params.model_fields):
            file = "" if name in map(field_name, overrides) else f"{where}: "
            file = file.removeprefix("parameters: ")
            raise InputError(f"{file}{name}: unknown parameter. {suggest(name, known)}")
    return study.Params.parse(given, where)


def notebook_values(variables: Mapping[str, Any], names: Collection[str]) -> dict[str, Any]:
    """The values of those parameters among a notebook's `globals()`.

    papermill only warns of a parameter that the notebook does not declare, and would run with the
    default. Here it is an error.
    """
    cells = variables.get("In", [])
    for index, cell in enumerate(cells):
        if cell.startswith("# Parameters\n"):
            declared = {*names, *assigned_names("\n".join(cells[:index]))}
            for name in assigned_names(cell):
                if name not in declared:
                    raise InputError(f"{name}: unknown parameter. {suggest(name, declared)}")
    return {name: variables[name] for name in names if name in variables}


def assigned_names(source: str) -> list[str]:
    """The variables that a cell sets. Lines of IPython magic are passed over."""
    lines = [line for line in source.split("\n") if not line.lstrip().startswith(("%", "!"))]
    try:
        nodes = list(ast.walk(ast.parse("\n".join(lines))))
    except SyntaxError:
        return []
    return [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]


class StudyParams(Params):
    """The parameters that every study takes. A study's subclass adds its own.

    The defaults of `predictors` and `baseline` are the study's built-ins, and the first of them.
    `digest` is the one that was published, where `cases` names a sealed forecast.

    `of_trials` names those that shaped the predictions, which rescoring cannot change. Nor can it
    change those `of_text`, where the run did not keep the text of its predictions whole.
    """

    study: ClassVar[Any]
    of_trials: ClassVar[set[str]] = {"model", "predictors", "n_cases", "runs", "seed", "samples"}
    of_trials |= {"context_tokens", "precision", "price"}
    of_text: ClassVar[set[str]] = set()

    model: ModelName = "auto"
    predictors: AnyList = []
    predictions: Entries = []
    baseline: str = ""
    primary: PrimaryContrast = None
    margin: Margin = None
    cases: Table | None = None
    digest: str | None = None
    n_cases: Positive | None = None
    runs: Annotated[Positive, Field(le=1000)] = 1
    seed: Whole = 0
    concurrency: Annotated[Positive, Field(le=512)] | None = None
    timeout: AboveZero = TIMEOUT
    context_tokens: Positive = CONTEXT_TOKENS
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    hosts: PathList = []
    scheduler: str | None = None
    minutes: AboveZero | None = None
    token_cap: Positive | None = None
    price: Prices = {}
    dollar_cap: AboveZero | None = None
    samples: Annotated[Positive, Field(ge=2, le=1000)] | None = None
    batch: PathText | None = None
    offline: bool = False

    @model_validator(mode="wrap")
    @classmethod
    def _on_each_model(cls, given: Any, build: Callable[[Any], Self]) -> Self:
        """With a list for `model`, whatever uses the first is run on each of the others too."""
        given = earlier.params(given) if isinstance(given, Mapping) else given
        if not isinstance(given, Mapping) or not isinstance(given.get("model"), list | tuple):
            return build(given)
        first, *others = [*given["model"]] or [None]
        params = build({**given, "model": first})
        added = on_models(params.predictors, params.study.built_in, [*map(_model_name, others)])
        vars(params)["predictors"] = [*params.predictors, *added]
        return params

    @field_validator("hosts", "scheduler")
    @classmethod
    def _no_password(cls, given: Any) -> Any:
        if "@" in str(given):
            raise ValueError("an address holds a password, which the report would show. Remove it.")
        return given

    def model_post_init(self, _: Any) -> None:
        if not self.predictors and "predictors" not in self.model_fields_set:
            vars(self)["predictors"] = list(self.study.built_in)
        if not self.predictors and not self.entries:
            raise ValueError("predictors: empty. List at least one, or give `predictions`.")
        vars(self)["baseline"] = self.baseline or next(iter(self.names), "")

    @property
    def entries(self) -> list[tuple[str | None, Any]]:
        """Each table of `predictions`, after any name that it was given."""
        given = self.predictions
        return list(given.items()) if isinstance(given, dict) else [(None, each) for each in given]

    def margins(self, metrics: Sequence[Any]) -> dict[str, float]:
        """The smallest difference that matters, for each of those metrics that gets a verdict.

        One number in `margin` is every metric's. A mapping changes those that it names.
        """
        usual = {metric.name: metric.margin for metric in metrics if metric.direction}
        if isinstance(self.margin, float):
            return dict.fromkeys(usual, self.margin)
        return usual | (self.margin or {})

    @property
    def names(self) -> list[str]:
        """The predictors' names, as the tables give them."""
        return [name_of(entry) for entry in self.predictors]

    def lineup(self, entries: Sequence[Any]) -> list[Predictor]:
        """The predictors that those entries name. Each gets its study's `shared_options`."""
        shared = {name: getattr(self, name) for name in self.study.shared_options}
        return resolve_predictors(entries, self.study.built_in, shared)

    def check_plan(
        self, names: Sequence[str], metrics: Sequence[Any], checks: list[Check]
    ) -> tuple[str, str] | None:
        """Checks the analysis against those who take part, and gives the contrast that leads.

        Args:
            names: Who takes part.
            metrics: Those that apply to this run.
            checks: Gains a note where the primary contrast is not as it was named.
        """
        if self.baseline not in names:
            raise InputError(
                f"baseline: '{self.baseline}' is not among the predictors. Add it to "
                f"`predictors`, or change `baseline`. {suggest(self.baseline, names)}"
            )
        tested = {metric.name: metric for metric in metrics if metric.direction}
        for name in self.margins(metrics).keys() - tested.keys():
            raise InputError(f"margin: unknown metric '{name}'. {suggest(name, tested)}")
        if not self.primary:
            return None
        name, metric = self.primary
        if name not in {*names, *self.study.built_in}:
            raise InputError(f"primary: unknown predictor '{name}'. {suggest(name, names)}")
        if metric not in (leading := [each.name for each in tested.values() if each.can_lead]):
            problem = "cannot lead" if metric in tested else "is unknown"
            raise InputError(
                f"primary: the metric '{metric}' {problem}. {suggest(metric, leading)}"
            )
        if name in set(names) - {self.baseline}:
            return self.primary
        if self.primary != type(self).model_fields["primary"].default:
            text = f"The primary contrast names {name}, which is not compared."
            checks.append(Check("no_primary", "note", text))
        return None

    def open_model(self, name: str | None = None) -> Model:
        """The study's model, or another by `name`."""
        return open_model(
            name or self.model,
            timeout=self.timeout,
            context_tokens=self.context_tokens,
            precision=self.precision,
            hosts=self.hosts if not name or name.lower().startswith("ollama/") else (),
            scheduler=self.scheduler,
            token_cap=self.token_cap,
            offline=self.offline,
        )
