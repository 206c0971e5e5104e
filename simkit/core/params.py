"""The parameters that studies share, checked before any work."""

import ast
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator

from simkit.core.predictors import name_of
from simkit.errors import InputError, suggest
from simkit.io.files import parse_yaml
from simkit.io.records import Number, Record, Whole
from simkit.llm import Model, open_model
from simkit.llm.backend import NoBackend
from simkit.llm.names import CONTEXT_TOKENS, TIMEOUT, is_automatic, split_name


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
ModelName = Annotated[str, BeforeValidator(_model_name)]
Margin = AboveZero | dict[str, AboveZero] | None


def margins_over(defaults: dict[str, float], given: Margin) -> dict[str, float]:
    """One number is every metric's margin. A mapping changes those that it names."""
    return dict.fromkeys(defaults, given) if isinstance(given, float) else defaults | (given or {})


class Params(Record):
    """The parameters of one notebook."""

    output_dir: PathText | None = None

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
    """The parameters of any notebook that runs predictors."""

    model: ModelName = "auto"
    predictors: AnyList
    baseline: str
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

    @field_validator("hosts", "scheduler")
    @classmethod
    def _no_password(cls, given: Any) -> Any:
        if "@" in str(given):
            raise ValueError("an address holds a password, which the report would show. Remove it.")
        return given

    @field_validator("predictors")
    @classmethod
    def _not_empty(cls, entries: list[Any]) -> list[Any]:
        if not entries:
            raise ValueError("empty. List at least one predictor.")
        return entries

    @property
    def names(self) -> list[str]:
        """The predictors' names, as the tables give them."""
        return [name_of(entry) for entry in self.predictors]

    def case_count(self) -> int:
        """How many cases the run has."""
        raise NotImplementedError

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
            return Model(NoBackend())
        return open_model(
            name or self.model,
            timeout=self.timeout,
            context_tokens=self.context_tokens,
            precision=self.precision,
            hosts=self.hosts,
            scheduler=self.scheduler,
            token_cap=self.token_cap,
        )
