"""Beyond the listed predictors: their other sizes, matched budgets and outside entries."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product
from statistics import fmean

from simkit.core import Predictor
from simkit.core.trials import Trial
from simkit.engines.mirofish import MaxRounds
from simkit.engines.simulation import engine_of
from simkit.errors import InputError, suggest
from simkit.io.records import Record
from simkit.settings import resolve
from simkit.studies.reactions.data.predictions import PredictionRow, read_predictions
from simkit.studies.reactions.predictors import mirofish, mirofish_report, single_llm_repeated
from simkit.studies.reactions.predictors.swarm import Agents, Rounds


class Sweep(Record):
    """The sizes to try. MiroFish counts its rounds, which are hours, in `max_rounds`."""

    agents: list[Agents] = []
    rounds: list[Rounds] = []
    max_rounds: list[MaxRounds] = []


def completed(listed: Sequence[Predictor], sweep: Sweep | None) -> list[Predictor]:
    """The listed predictors, each followed by its other sizes."""
    if any(each.function is mirofish_report for each in listed):
        listed = [
            replace(each, options={"with_report": True, **each.options})
            if each.function is mirofish
            else each
            for each in listed
        ]
    predictors = [size for each in listed for size in _sizes(each, sweep or Sweep())]
    for each in predictors:
        if each.function is single_llm_repeated:
            _check_budget(each, predictors)
    return predictors


def _sizes(predictor: Predictor, sweep: Sweep) -> Iterator[Predictor]:
    yield predictor
    own = {**(getattr(predictor.function, "__kwdefaults__", None) or {}), **predictor.options}
    grid = {name: dict.fromkeys(values) for name, values in sweep if values and name in own}
    for values in product(*grid.values()):
        size = dict(zip(grid, values, strict=True))
        if any(own[name] != value for name, value in size.items()):
            label = ", ".join(f"{name} {value}" for name, value in size.items())
            options = {**predictor.options, **size}
            yield Predictor(f"{predictor.name} ({label})", predictor.function, options)


def _check_budget(predictor: Predictor, predictors: Sequence[Predictor]) -> None:
    where, options = f"predictors: {predictor.name}", predictor.options
    if bool(options.get("match")) == bool(options.get("tokens")):
        raise InputError(
            f"{where} needs one of `tokens` and `match`, as in "
            "{use: single_llm_repeated, match: swarm_x}."
        )
    others = {each.name: each for each in predictors if not each.options.get("match")}
    if (match := options.get("match")) and match not in others:
        raise InputError(
            f"{where}: match: no predictor is named '{match}'. {suggest(match, others)}"
        )
    if match and engine_of(others[match].function) == "mirofish":
        raise InputError(
            f"{where}: match: MiroFish does not tell its tokens. Read them from its model's "
            "server, and give them as `tokens`."
        )


def awaits_budget(predictor: Predictor) -> bool:
    options = predictor.options
    return predictor.function is single_llm_repeated and not options.get("tokens")


def with_budget(predictor: Predictor, trials: Sequence[Trial]) -> Predictor:
    """The predictor, with the tokens that a finished trial of its match spent on average."""
    spent = [
        sum(call.prompt_tokens + call.output_tokens for call in trial.calls)
        for trial in trials
        if trial.predictor == predictor.options["match"] and not trial.error
    ]
    budget = {"tokens": max(1, round(fmean(spent)))} if spent else {}
    return replace(predictor, options={**predictor.options, **budget})


def read_entered(
    files: Sequence[str], taken: Sequence[str], cases: Sequence[str]
) -> list[PredictionRow]:
    """The predictions in `files`, which must be of known cases and under names of their own."""
    entered: list[PredictionRow] = []
    known = set(cases)
    for file in files:
        rows = read_predictions(resolve(file))
        names = {*taken, *(row.predictor for row in entered)}
        for row in rows:
            if row.predictor in names:
                raise InputError(f"{file}: predictor: '{row.predictor}' is taken. Rename it.")
            if row.case not in known:
                raise InputError(
                    f"{file}: case: '{row.case}' is not among the cases. {suggest(row.case, cases)}"
                )
        entered += rows
    return entered


def entered_trials(entered: Sequence[PredictionRow], cases: Sequence[str]) -> list[Trial]:
    """A case that an entrant left out is a failed trial, so nobody can pick their cases unseen."""
    given: dict[tuple[str, str], list[Trial]] = {}
    for row in entered:
        error = "" if row.status == "ok" else row.error or "Its maker marked it as failed."
        prediction = None if error else row.prediction
        trial = Trial(row.case, row.predictor, row.seed, prediction, error, elsewhere=True)
        given.setdefault((row.case, row.predictor), []).append(trial)
    absent = "The file has no prediction for this case."
    return [
        trial
        for case, name in product(cases, dict.fromkeys(row.predictor for row in entered))
        for trial in given.get((case, name)) or [Trial(case, name, 0, error=absent, elsewhere=True)]
    ]
