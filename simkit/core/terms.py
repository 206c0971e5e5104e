"""The terms on which a run's models answered: what they cost, and what they went without."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import pandas as pd

from simkit.core.models import Models
from simkit.core.predictors import Predictor
from simkit.core.trials import Trial
from simkit.llm import ModelInfo
from simkit.llm.model import SAMPLED
from simkit.llm.source import NO_USAGE, dollars
from simkit.seeds import derive_seed

_CONSEQUENCES = {
    "seed": "Without a seed, only the cache can repeat its replies.",
    "temperature": "It sampled at its own temperature.",
    NO_USAGE: "Its tokens and their cost are estimates, at four characters per token.",
}


def _used(models: Models, predictors: Sequence[Predictor]) -> dict[str, Predictor]:
    """Those whose model has been opened."""
    return {
        each.name: each for each in predictors if each.uses_model and models.is_open(each.model)
    }


def with_dollars(
    costs: pd.DataFrame, models: Models, predictors: Sequence[Predictor], trials: Sequence[Trial]
) -> pd.DataFrame:
    """The table of costs with `dollars` a trial, where the run has prices."""
    prices = {name: models.price_of(each.model) for name, each in _used(models, predictors).items()}
    if not any(prices.values()):
        return costs
    cached = pd.Series([sum(call.cached_tokens for call in trial.calls) for trial in trials])
    cached = cached.groupby([trial.predictor for trial in trials]).mean()
    spent = [
        dollars(row.prompt_tokens, row.output_tokens, price, cached[row.predictor])
        if (price := prices.get(row.predictor))
        else (0.0 if row.calls == 0 else None)
        for row in costs.itertuples()
    ]
    return costs.assign(dollars=pd.Series(spent, costs.index, float))


def model_facts(models: Models, predictors: Sequence[Predictor]) -> dict[str, Any]:
    """What the manifest says of further and served models, refused options, personas and money."""
    facts = {
        "models": {
            name: asdict(models.of(each).info)
            for name, each in _used(models, predictors).items()
            if each.model
        },
        "dropped": models.dropped,
        "served": {each.info.name: each.served for each in models.opened.values() if each.served},
        "personas": {
            each.name: {"count": len(each.personas), "digest": derive_seed(repr(each.personas))}
            for each in predictors
            if each.personas
        },
    }
    priced = any(map(models.price_of, models.opened))
    money = {"dollars": round(models.meter.dollars, 6)} if priced else {}
    return {name: fact for name, fact in facts.items() if fact} | money


def model_cautions(facts: dict[str, Any], trials: Sequence[Trial]) -> list[str]:
    """What endpoints refused, and where probabilities were not read in one way."""
    found = [
        " ".join(
            [f"{model} refused, and ran without: {', '.join(options)}."]
            + [_CONSEQUENCES[option] for option in options if option in _CONSEQUENCES]
        )
        for model, options in facts.get("dropped", {}).items()
    ]
    if small := [name for name, info in facts.get("models", {}).items() if ModelInfo(**info).small]:
        found.append(f"{', '.join(small)}: on a model of under 3B parameters.")
    verbs: dict[str, set[str]] = {}
    for trial in (trial for trial in trials if not trial.reworked):
        verbs.setdefault(trial.predictor, set()).update(call.verb for call in trial.calls)
    sampled, read = ([n for n, own in verbs.items() if verb in own] for verb in (SAMPLED, "choose"))
    if sampled:
        found.append(
            f"The probabilities of {', '.join(sampled)} are shares of sampled answers. One that "
            "asks more questions averages away more of that noise."
        )
    if sampled and read:
        found.append(
            f"One method could not serve every side: {', '.join(read)} had log-probabilities for "
            "some or all questions. Set `samples` to draw answers for all."
        )
    return found
