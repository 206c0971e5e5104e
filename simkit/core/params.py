"""The parameters that studies share, checked before any work."""

import ast
from collections.abc import Callable, Mapping, Sequence
from typing import Annotated, Any, ClassVar, Literal, Self

import pandas as pd
from pydantic import BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from simkit.core.models import EVERY_MODEL, no_model, on_models
from simkit.core.predictors import name_of, resolve_predictors
from simkit.errors import InputError, suggest
from simkit.io.files import parse_yaml
from simkit.io.frames import Frame
from simkit.io.records import Number, Record, Whole
from simkit.llm import Model, open_model
from simkit.llm.names import CONTEXT_TOKENS, TIMEOUT, is_automatic, split_name
from simkit.privacy import without_keys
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


Positive = Annotated[Whole, Field(ge=1)]
AboveZero = Annotated[Number, Field(gt=0)]
Listed = BeforeValidator(_as_list)
AnyList = Annotated[list[Any], Listed]
PathText = Annotated[str, BeforeValidator(_as_text)]
PathList = Annotated[list[PathText], BeforeValidator(_as_paths)]
Table = Annotated[Any, BeforeValidator(_as_table)]
Entries = Annotated[list[Table] | dict[str, Table], BeforeValidator(_as_entries)]
PrimaryContrast = Annotated[tuple[str, str] | None, BeforeValidator(parse_primary)]
ModelName = Annotated[str, BeforeValidator(_model_name)]
Dollars = Annotated[Number, Field(ge=0)]
Price = Annotated[tuple[Dollars, ...], Field(min_length=2, max_length=3)]
Prices = Annotated[dict[str, Price], BeforeValidator(_as_prices)]
Margin = AboveZero | dict[str, AboveZero] | None


class Params(Record):
    """The parameters of one notebook.

    `when_absent` has what a later parameter means in a manifest or a sealed plan that lacks it.
    """

    when_absent: ClassVar[Mapping[str, Any]] = {}

    output_dir: PathText | None = None

    @model_validator(mode="after")
    def _keys_are_known(self) -> Self:
        """The gate must know them before an error can quote one."""
        without_keys(dict(self))
        return self

    @classmethod
    def from_notebook(cls, variables: Mapping[str, Any]) -> Self:
        """Reads the parameters from a notebook's `globals()`.

        papermill only warns of a parameter that the notebook does not declare, and would run with
        the default. Here it is an error.
        """
        cells = variables.get("In", [])
        for index, cell in enumerate(cells):
            if cell.startswith("# Parameters\n"):
                declared = cls.model_fields.keys() | {*assigned_names("\n".join(cells[:index]))}
                for name in assigned_names(cell):
                    if name not in declared:
                        raise InputError(f"{name}: unknown parameter. {suggest(name, declared)}")
        given = {name: variables[name] for name in cls.model_fields if name in variables}
        return cls.parse(given, "parameters")

    def check(self) -> None:
        """Raises an `InputError` for whatever can be seen to be wrong without opening a model."""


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
    n_cases: Positive | None = None
    runs: Annotated[Positive, Field(le=1000)] = 1
    seed: Whole = 0
    concurrency: Annotated[Positive, Field(le=512)] | None = None
    timeout: AboveZero = TIMEOUT
    context_tokens: Positive = CONTEXT_TOKENS
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    hosts: PathList = []
    scheduler: str | None = None
    token_cap: Positive | None = None
    price: Prices = {}
    dollar_cap: AboveZero | None = None
    samples: Annotated[Positive, Field(ge=2, le=1000)] | None = None
    offline: bool = False

    @model_validator(mode="wrap")
    @classmethod
    def _on_each_model(cls, given: Any, build: Callable[[Any], Self]) -> Self:
        """With a list for `model`, whatever uses the first is run on each of the others too."""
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

    @property
    def margins(self) -> dict[str, float]:
        """The smallest difference that matters, for every metric that gets a verdict.

        One number in `margin` is every metric's. A mapping changes those that it names.
        """
        usual = {metric.name: metric.margin for metric in self.study.metrics if metric.direction}
        if isinstance(self.margin, float):
            return dict.fromkeys(usual, self.margin)
        return usual | (self.margin or {})

    @property
    def names(self) -> list[str]:
        """The predictors' names, as the tables give them."""
        return [name_of(entry) for entry in self.predictors]

    def lineup(self) -> Any:
        """The predictors that `predictors` names. Each gets its study's `shared_options`."""
        shared = {name: getattr(self, name) for name in self.study.shared_options}
        return resolve_predictors(self.predictors, self.study.built_in, shared)

    def prepare(self) -> Any:
        """The study, with all that the parameters name found and checked, and no model open."""
        return self.study.suited_to(self)(self, ready=False)

    def check(self) -> None:
        self.prepare()

    def case_count(self) -> int:
        """How many cases the run has."""
        return len(self.prepare().cases)

    def check_plan(self, names: Sequence[str]) -> tuple[str, str] | None:
        """Checks the analysis against those who take part, and gives the contrast that leads."""
        self.check_baseline(names)
        metrics = {metric.name: metric for metric in self.study.metrics if metric.direction}
        for name in self.margins.keys() - metrics.keys():
            raise InputError(f"margin: unknown metric '{name}'. {suggest(name, metrics)}")
        if not self.primary:
            return None
        name, metric = self.primary
        if name not in {*names, *self.study.built_in}:
            raise InputError(f"primary: unknown predictor '{name}'. {suggest(name, names)}")
        if metric not in (leading := [each.name for each in metrics.values() if each.can_lead]):
            problem = "cannot lead" if metric in metrics else "is unknown"
            raise InputError(
                f"primary: the metric '{metric}' {problem}. {suggest(metric, leading)}"
            )
        return self.primary if name in set(names) - {self.baseline} else None

    def check_baseline(self, names: Sequence[str] = ()) -> None:
        """`names` are all who take part, where that is more than `predictors`."""
        if self.baseline not in (names := names or self.names):
            raise InputError(
                f"baseline: '{self.baseline}' is not among the predictors. Add it to "
                f"`predictors`, or change `baseline`. {suggest(self.baseline, names)}"
            )

    def open_model(self, needed: bool = True, name: str | None = None) -> Model:
        """The study's model, or another by `name`. One that is not `needed` is not opened."""
        if not needed:
            return no_model()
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
