"""What a predictor declares, and the way from the `predictors` list to functions."""

import inspect
import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from importlib import import_module
from statistics import fmean
from typing import Any, TypeVar, overload

from pydantic import TypeAdapter, ValidationError

from simkit.core.context import Context, Prompt, checked_prompts
from simkit.errors import InputError, placed, suggest
from simkit.io.personas import Persona, read_personas
from simkit.io.records import explain
from simkit.llm import Call, Model
from simkit.llm.names import split_name
from simkit.settings import workspace

Function = Callable[..., Any]
F = TypeVar("F", bound=Function)

MAX_UNASKED = 1000

_OWN: dict[str, Function] = {}
_NOT_IMPORTED: ContextVar[list[str] | None] = ContextVar("not_imported", default=None)


def tokens_spent(calls: Sequence[Call]) -> int:
    return sum(call.prompt_tokens + call.output_tokens for call in calls)


@dataclass(frozen=True)
class Budget:
    """A predictor's claim to spend what another one spent.

    Args:
        option: The keyword-only argument that receives the number of tokens.
        of: The function to match where the entry names no `match`. If it is not in the run,
            the option keeps its default.
        count: Gives the tokens that count, from one trial's calls.
        by_case: Whether each case gets its own budget, rather than the mean over all.

    Example:
        >>> simkit.Budget("tokens", by_case=True)
    """

    option: str
    of: Function | None = None
    count: Callable[[Sequence[Call]], int] = tokens_spent
    by_case: bool = False


@overload
def predictor(function: F) -> F: ...


@overload
def predictor(
    *,
    uses_model: bool = ...,
    uses_answers: bool = ...,
    budget: Budget | str | None = ...,
    needs: Collection[str] = ...,
    setup: Callable[[Model], object] | None = ...,
    prompts: Collection[Prompt] = ...,
    personas: bool = ...,
) -> Callable[[F], F]: ...


def predictor(
    function: Any = None,
    *,
    uses_model: bool = True,
    uses_answers: bool = False,
    budget: Budget | str | None = None,
    needs: Collection[str] = (),
    setup: Callable[[Model], object] | None = None,
    prompts: Collection[Prompt] = (),
    personas: bool = False,
) -> Any:
    """Declares what a function of `(stimulus, context)` needs, and lets `predictors` name it.

    The function's keyword-only arguments are its options. You can also pass an undecorated function
    to `simkit.run`, and the model is then opened only if the function uses it.

    Args:
        function: The predictor, when the decorator is used without arguments.
        uses_model: Whether it calls `context.model`. A run in which nothing does opens no model.
        uses_answers: Whether it learns from `context.examples`. A run that has none is refused. In
            the people study, only such a predictor gets other people's answers.
        budget: The option that receives the tokens spent by another predictor, which the entry
            names, as in `{use: mine, match: other}`. Pass a `Budget` for more control.
        needs: Extras that a study prepares on request, which it lists in `Study.offers`.
        setup: Called with the model before any trial, to load or check something once.
        prompts: The templates that it fills with `context.prompt`, which an entry may replace.
        personas: Whether an entry may give it a table of personas, as `context.personas`.

    Returns:
        The same function.

    Example:
        >>> @simkit.predictor(uses_model=False, uses_answers=True)
        ... def usual(stimulus, context):
        ...     return np.mean([example.truth for example in context.examples])
    """

    def register(function: F) -> F:
        declared = {"uses_model": uses_model, "uses_answers": uses_answers, "needs": tuple(needs)}
        declared |= {"prompts": tuple(prompts), "personas": personas}
        optional = {"budget": Budget(budget) if isinstance(budget, str) else budget, "setup": setup}
        vars(function).update(declared | {key: value for key, value in optional.items() if value})
        if not _is_built_in(function):
            _OWN[function.__name__] = function
        return function

    return register(function) if function else register


def _is_built_in(function: Function) -> bool:
    return str(getattr(function, "__module__", "")).startswith("simkit.")


@dataclass(frozen=True)
class Predictor:
    """A function with its options, under the name that the tables give it.

    `model` is its own, if it has one. `match` names the predictor whose budget it gets.
    `settings`, `personas` and `prompts` go to its context. `private_columns` were left out of
    its personas.
    """

    name: str
    function: Function
    options: Mapping[str, Any] = field(default_factory=dict)
    model: str | None = None
    match: str | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    personas: Sequence[Persona] = ()
    prompts: Mapping[str, str] = field(default_factory=dict)
    private_columns: Sequence[str] = ()

    @property
    def uses_model(self) -> bool:
        return self.declared("uses_model", True)

    @property
    def uses_answers(self) -> bool:
        return self.declared("uses_answers", False)

    @property
    def is_built_in(self) -> bool:
        return _is_built_in(self.function)

    def declared(self, need: str, default: Any = None) -> Any:
        """What its function was marked with."""
        return getattr(self.function, need, default)

    def with_options(self, **options: Any) -> "Predictor":
        return replace(self, options={**self.options, **options})

    def __call__(self, stimulus: Any, context: Context) -> Any:
        return self.function(stimulus, context, **self.options)


def name_of(entry: Any) -> str:
    """The name in the tables of one entry of `predictors`."""
    if isinstance(entry, Mapping):
        return str(entry.get("name") or name_of(entry.get("use", "")))
    if isinstance(entry, str):
        return entry.rpartition(":")[2]
    return getattr(getattr(entry, "func", entry), "__name__", type(entry).__name__)


def by_name(*functions: Function) -> dict[str, Function]:
    return {name_of(function): function for function in functions}


def is_imported(use: Any) -> bool:
    """Whether an entry's `use` names code to import, as `module:function` does."""
    return isinstance(use, str) and ":" in use


@contextmanager
def importing_nothing() -> Iterator[list[str]]:
    """Inside, each `module:function` is added to the list that this yields, and is not imported."""
    names: list[str] = []
    token = _NOT_IMPORTED.set(names)
    try:
        yield names
    finally:
        _NOT_IMPORTED.reset(token)


def _not_imported(stimulus: Any, context: Context) -> None:
    raise InputError("This predictor was not imported, so it cannot run.")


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
    use, name = options.pop("use", named), name_of(entry)
    if is_imported(use) and (passed_over := _NOT_IMPORTED.get()) is not None:
        passed_over.append(use)
        return Predictor(name, _not_imported)
    function = _find(use, known)
    signature = inspect.signature(function)
    taken = {key: p for key, p in signature.parameters.items() if p.kind is p.KEYWORD_ONLY}
    model = None if "model" in taken else options.pop("model", None)
    with placed(f"predictors: {name}"):
        own = _personas_and_prompts(function, options, taken)
    match = options.get("match") if hasattr(function, "budget") else None
    if match and "match" not in taken:
        del options["match"]
    for key, value in options.items():
        if key not in taken:
            raise InputError(f"predictors: {name} has no option '{key}'. {suggest(key, taken)}")
        if _is_built_in(function):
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
    if model:
        split_name(str(model))
    return Predictor(name, function, options, model, match, **own)


def _personas_and_prompts(
    function: Function, options: dict[str, Any], taken: Collection[str]
) -> dict[str, Any]:
    """Takes them out of an entry's options. Every persona is an agent, unless it sets `agents`."""
    own: dict[str, Any] = {}
    if "prompts" in options and "prompts" not in taken:
        own["prompts"] = checked_prompts(options.pop("prompts"), getattr(function, "prompts", ()))
    if "personas" in options and getattr(function, "personas", False):
        given = options.pop("personas"), options.pop("persona_columns", ())
        own["personas"], own["private_columns"] = read_personas(*given)
        if "agents" in taken and "agents" not in options:
            if len(own["personas"]) > MAX_UNASKED:
                raise InputError(
                    f"personas: {len(own['personas']):,} would each be asked about every case. "
                    "Add `agents` to this entry, to say how many to draw."
                )
            options["agents"] = len(own["personas"])
    return own


def _find(use: Any, known: Mapping[str, Function]) -> Function:
    if callable(use):
        return use
    if not isinstance(use, str):
        raise InputError(f"predictors: found {use!r}. Give a name, or {{use: NAME, option: ...}}.")
    if not is_imported(use):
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
    except (Exception, SystemExit) as error:  # a user's module can raise anything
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


def with_matches(predictors: Sequence[Predictor]) -> list[Predictor]:
    """The predictors, with the `match` of each that claims a budget found and checked."""
    others = {each.name: each for each in predictors if not each.match}
    return [_matched(each, others) if each.declared("budget") else each for each in predictors]


def _matched(predictor: Predictor, others: dict[str, Predictor]) -> Predictor:
    budget, where = predictor.declared("budget"), f"predictors: {predictor.name}"
    given, match = predictor.options.get(budget.option), predictor.match
    if budget.of and not match:
        usual = (name for name, each in others.items() if each.function is budget.of)
        return predictor if given else replace(predictor, match=next(usual, None))
    if bool(match) == bool(given):
        raise InputError(
            f"{where} needs one of `{budget.option}` and `match`, as in "
            f"{{use: {predictor.function.__name__}, match: OTHER}}."
        )
    if match and match not in others:
        raise InputError(
            f"{where}: match: no predictor is named '{match}'. {suggest(match, others)}"
        )
    if match and (engine := others[match].declared("hides_tokens")):
        raise InputError(
            f"{where}: match: {engine} does not report its token counts. Read them from its "
            f"model's server, and give them as `{budget.option}`."
        )
    return predictor


def budgets_of(predictor: Predictor, trials: Iterable[Any]) -> dict[str, int | None]:
    """For each case, the mean tokens of its match's finished trials, or None if there are none."""
    budget, spent = predictor.declared("budget"), defaultdict(list)
    for trial in trials:
        if trial.predictor == predictor.match and not trial.error:
            spent[trial.case if budget.by_case else ""].append(budget.count(trial.calls))
    means = {case: max(1, round(fmean(tokens))) for case, tokens in spent.items()}
    return defaultdict(lambda: means.get(""), means)
