"""Giving one predictor the tokens that another spent, so that they meet on matched terms."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from statistics import fmean
from typing import Any

from simkit.core.predictors import Predictor
from simkit.errors import InputError, suggest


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
