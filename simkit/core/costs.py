"""The terms on which a run's models answered: what they cost, and what they went without."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from simkit.core.checks import Check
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
        "private_columns": {p.name: p.private_columns for p in predictors if p.private_columns},
        "personas": {
            each.name: {"count": len(each.personas), "digest": derive_seed(repr(each.personas))}
            for each in predictors
            if each.personas
        },
    }
    priced = any(map(models.price_of, models.opened))
    money = {"dollars": round(models.meter.dollars, 6)} if priced else {}
    return {name: fact for name, fact in facts.items() if fact} | money


def model_checks(facts: dict[str, Any], trials: Sequence[Trial]) -> Iterator[Check]:
    """Small models, what was refused or kept back, and probabilities not read in one way."""
    if ModelInfo(**facts["model"]).small:
        text = (
            "The model has under 3B parameters: this report shows the method, and is no evidence "
            "about larger models."
        )
        yield Check("small_model", "caution", text)
    if small := [name for name, info in facts.get("models", {}).items() if ModelInfo(**info).small]:
        text = f"{', '.join(small)}: on a model of under 3B parameters."
        yield Check("small_model", "caution", text, small)
    for model, options in facts.get("dropped", {}).items():
        effects = [_CONSEQUENCES[option] for option in options if option in _CONSEQUENCES]
        text = f"{model} refused, and ran without: {', '.join(options)}."
        yield Check("refused_options", "note", " ".join([text, *effects]))
    for name, columns in facts.get("private_columns", {}).items():
        text = (
            f"These columns of the personas of {name} may identify people, and were left out: "
            f"{', '.join(columns)}. To show one to the model, list it in `persona_columns`."
        )
        yield Check("private_columns", "note", text, [name])
    verbs = [(t.predictor, {call.verb for call in t.calls}) for t in trials if not t.reworked]
    sampled, read = (Counter(n for n, used in verbs if v in used) for v in (SAMPLED, "choose"))
    if sampled:
        total = sum(name in sampled for name, _ in verbs)
        text = (
            f"In {sampled.total():,} of the {total:,} trials of {', '.join(sampled)}, some "
            "probabilities are shares of sampled answers. A predictor that asks more questions "
            "averages away more of that noise."
        )
        yield Check("sampled", "note", text, [*sampled])
    if sampled and read:
        text = (
            f"One method could not serve every side: {', '.join(read)} had log-probabilities for "
            "some or all questions. Set `samples` to draw answers for all."
        )
        yield Check("unequal_methods", "caution", text, [*read])


def cost_table(trials: Sequence[Trial]) -> pd.DataFrame:
    """For each predictor: trials, failures, and what a trial costs when nothing is cached.

    What is not known is NaN: the tokens of an engine with its own model, and every cost of a
    prediction that was made elsewhere.
    """
    rows = pd.DataFrame(
        {
            "predictor": trial.predictor,
            "failed": bool(trial.error),
            "calls": len(trial.calls),
            "prompt_tokens": sum(call.prompt_tokens for call in trial.calls),
            "output_tokens": sum(call.output_tokens for call in trial.calls),
            "seconds": float(sum(call.seconds for call in trial.calls)),
            "cut": sum(call.cut for call in trial.calls),
            "named": sum(call.verb == SAMPLED for call in trial.calls),
        }
        for trial in trials
    )
    tokens = ["prompt_tokens", "output_tokens"]
    rows = rows.astype(dict.fromkeys(["calls", *tokens], float))
    on_engine = {t.predictor for t in trials if any(call.verb == "engine" for call in t.calls)}
    rows.loc[rows["predictor"].isin(on_engine), ["calls", *tokens]] = np.nan
    rows.loc[[trial.elsewhere for trial in trials], ["calls", *tokens, "seconds"]] = np.nan
    return rows.groupby("predictor", sort=False, as_index=False).agg(
        trials=("failed", "size"),
        failed=("failed", "sum"),
        calls=("calls", "mean"),
        prompt_tokens=("prompt_tokens", "mean"),
        output_tokens=("output_tokens", "mean"),
        seconds=("seconds", "mean"),
        replies_cut=("cut", "sum"),
        choices_without_odds=("named", "sum"),
    )
