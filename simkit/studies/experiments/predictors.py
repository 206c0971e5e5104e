"""The built-in predictors of an experiment. Each gives every arm a value, and higher is better."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from simkit.core.context import Context, Prompt
from simkit.core.personas import Agents, balanced_panel
from simkit.core.predictors import by_name, predictor
from simkit.core.regression import fit_text_ridge
from simkit.errors import TrialFailed
from simkit.llm import Model
from simkit.studies.experiments.data import Experiment, Test
from simkit.studies.experiments.effects import units_of

Values = dict[str, float]

# What changes least comes first, so that a back end computes it once.
_prompt = partial(Prompt, also=("context", "outcome"))
SETTING = _prompt("setting", "{context}.\nThe goal: {outcome}.")
ARM = _prompt("arm", '"{text}"\n\n')
MOST = _prompt("most", "Would this work on most people?")
VOTE = _prompt("vote", "As {persona}, would it work on you?")
BEST = _prompt("best", "Which would work best on most people?")
PICK = _prompt("pick", "As {persona}, which would work best on you?")


@predictor(uses_model=False)
def chance(experiment: Experiment, context: Context) -> Values:
    """No arm differs from any other."""
    return dict.fromkeys(experiment.arms, 0.0)


def _features(experiments: Sequence[Experiment]) -> pd.DataFrame:
    rows = [(text, test.outcome) for test in experiments for text in test.arms.values()]
    return pd.DataFrame(rows, columns=["text", "outcome"])


def _regression(examples: Sequence[Test]) -> tuple[Any, pd.Series]:
    """A fit to the standardised effects, and each outcome's unit."""
    if not examples:
        raise TrialFailed("There are no other experiments to learn from.")
    units = units_of(examples)
    effects = np.concatenate([(t.values - t.values.mean()) / units[t.id] for t in examples])
    fit = fit_text_ridge(_features([test.stimulus for test in examples]), ["outcome"], effects)
    return fit, units.groupby([test.stimulus.outcome for test in examples]).min()


@predictor(uses_model=False, uses_answers=True)
def text_regression(experiment: Experiment, context: Context) -> Values:
    """Ridge regression on TF-IDF, of how far each arm was from its experiment's mean."""
    fit, units = context.fitted(_regression)
    effects = fit.predict(_features([experiment])) * units.get(experiment.outcome, units.min())
    return dict(zip(experiment.arms, effects, strict=True))


def _asked(
    experiment: Experiment, context: Context, askers: Sequence[object], ask: Prompt
) -> pd.DataFrame:
    """A row of probabilities for each asker. The lone model and the panel are both asked here."""
    fields = {
        "context": experiment.context.rstrip(".") or "People were shown a message",
        "outcome": experiment.outcome or "a response",
    }
    setting = context.prompt(SETTING, **fields)
    endings = [context.prompt(ask, persona=asker, **fields) for asker in askers]
    texts = list(dict.fromkeys(experiment.arms.values()))

    def rate(model: Model, after: str) -> float:
        return model.choose(setting, ["yes", "no"], shuffle=False, after=after)["yes"]

    def compare(model: Model, after: str) -> dict[str, float]:
        return model.choose(setting, texts, balanced=True, after=after)

    if ask in (BEST, PICK) and len(texts) > 1:
        by_text = pd.DataFrame(context.model.each(endings, compare))
    else:
        shown = {text: context.prompt(ARM, text=text, **fields) for text in texts}
        by_text = pd.DataFrame(
            {
                text: context.model.each([shown[text] + ending for ending in endings], rate)
                for text in texts
            }
        )
    return pd.DataFrame({arm: by_text[text] for arm, text in experiment.arms.items()})


@predictor(prompts=[SETTING, ARM, MOST, BEST])
def single_llm(experiment: Experiment, context: Context, *, together: bool = False) -> Values:
    """The model's probability that each arm works or, seen `together`, that it is the best."""
    return _asked(experiment, context, [""], BEST if together else MOST).iloc[0].to_dict()


@predictor(personas=True, prompts=[SETTING, ARM, VOTE, PICK])
def mini_swarm(
    experiment: Experiment, context: Context, *, agents: Agents = 4, together: bool = False
) -> Values:
    """The weighted mean of a panel's probabilities."""
    panel = balanced_panel(agents, context)
    votes = _asked(experiment, context, panel, PICK if together else VOTE)
    return dict(
        zip(votes, np.average(votes, 0, [persona.weight for persona in panel]), strict=True)
    )


BUILT_IN = by_name(chance, text_regression, single_llm, mini_swarm)
# Their values are probabilities, and say nothing of an effect's size.
SCORES_ONLY = (single_llm, mini_swarm)
