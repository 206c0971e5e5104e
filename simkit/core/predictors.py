"""From the `predictors` list of a params file to functions."""

import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, TypeVar, overload

from pydantic import TypeAdapter, ValidationError

from simkit.core.context import Context
from simkit.errors import InputError, suggest
from simkit.io.records import explain
from simkit.settings import workspace

Function = Callable[..., Any]
F = TypeVar("F", bound=Function)

_OWN: dict[str, Function] = {}


@overload
def predictor(function: F) -> F: ...
@overload
def predictor(*, uses_model: bool = True, uses_answers: bool = False) -> Callable[[F], F]: ...
def predictor(function: Any = None, *, uses_model: bool = True, uses_answers: bool = False) -> Any:
    """Lets `predictors` name this function of `(stimulus, context)`.

    Its keyword-only arguments are its options. A run in which nothing `uses_model` opens none.
    In the people study, only one that `uses_answers` gets other people's, in `context.examples`.
    """

    def register(function: F) -> F:
        function.uses_model = uses_model  # type: ignore[attr-defined]
        function.uses_answers = uses_answers  # type: ignore[attr-defined]
        if not function.__module__.startswith("simkit."):
            _OWN[function.__name__] = function
        return function

    return register(function) if function else register


@dataclass(frozen=True)
class Predictor:
    """A function with its options, under the name that the tables give it."""

    name: str
    function: Function
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def uses_model(self) -> bool:
        return getattr(self.function, "uses_model", True)

    @property
    def uses_answers(self) -> bool:
        return getattr(self.function, "uses_answers", False)

    def __call__(self, stimulus: Any, context: Context) -> Any:
        return self.function(stimulus, context, **self.options)


def name_of(entry: Any) -> str:
    """The name in the tables of one entry of `predictors`."""
    if isinstance(entry, Mapping):
        return str(entry.get("name") or name_of(entry.get("use", "")))
    return entry.rpartition(":")[2] if isinstance(entry, str) else getattr(entry, "__name__", "")


def resolve_predictors(
    entries: Sequence[Any], built_in: Mapping[str, Function], shared: Mapping[str, Any]
) -> list[Predictor]:
    """Each entry is a name, `module:function`, a function, or `{use: ..., name: ..., option: ...}`.

    A `shared` option, such as `agents`, goes to every function that takes it.
    """
    known = {**built_in, **_OWN}
    predictors = [_resolve(entry, known, shared) for entry in entries]
    names = [predictor.name for predictor in predictors]
    for name in names:
        if names.count(name) > 1:
            raise InputError(
                f"predictors: '{name}' appears twice. Remove one, or give it another name, "
                f"as in {{use: {name}, name: {name}_2}}."
            )
    return predictors


def _resolve(entry: Any, known: Mapping[str, Function], shared: Mapping[str, Any]) -> Predictor:
    options = dict(entry) if isinstance(entry, Mapping) else {"use": entry}
    named = options.pop("name", None)
    function = _find(options.pop("use", named), known)
    name = name_of(entry)
    signature = inspect.signature(function)
    taken = {key: p for key, p in signature.parameters.items() if p.kind is p.KEYWORD_ONLY}
    for key, value in options.items():
        if key not in taken:
            raise InputError(f"predictors: {name} has no option '{key}'. {suggest(key, taken)}")
        if function.__module__.startswith("simkit."):
            try:
                options[key] = TypeAdapter(taken[key].annotation).validate_python(value)
            except ValidationError as error:
                raise InputError(f"predictors: {name}: {key}: {explain(error)[0]}") from None
    options = {key: value for key, value in shared.items() if key in taken} | options
    try:
        signature.bind("stimulus", "context", **options)
    except TypeError as error:
        raise InputError(
            f"predictors: {name} cannot be called as {name}(stimulus, context): {error}."
        ) from None
    return Predictor(name, function, options)


def _find(use: Any, known: Mapping[str, Function]) -> Function:
    if callable(use):
        return use
    if not isinstance(use, str):
        raise InputError(f"predictors: found {use!r}. Give a name, or {{use: NAME, option: ...}}.")
    if ":" not in use:
        if use not in known:
            raise InputError(
                f"predictors: unknown predictor '{use}'. {suggest(use, known)} "
                "Name your own as module:function, or mark it with @predictor."
            )
        return known[use]
    module_name, _, attribute = use.rpartition(":")
    if str(workspace()) not in sys.path:
        sys.path.append(str(workspace()))
    try:
        module = import_module(module_name.removesuffix(".py").replace("/", "."))
    except Exception as error:  # a user's module can raise anything
        raise InputError(
            f"predictors: '{module_name}' cannot be imported ({type(error).__name__}: {error}). "
            "Put the module in the workspace folder, and check that it runs."
        ) from None
    functions = {key: value for key, value in vars(module).items() if callable(value)}
    if attribute not in functions:
        raise InputError(
            f"predictors: {module_name} has no function '{attribute}'. "
            f"{suggest(attribute, (key for key in functions if key.islower()))}"
        )
    return functions[attribute]
