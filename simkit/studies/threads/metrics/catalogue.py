"""Every thread metric: its axis, and the signals that it needs."""

from collections.abc import Iterable
from dataclasses import dataclass

from simkit.errors import InputError, suggest
from simkit.io.records import field_name

AXES = ("repetition", "narrative", "toxicity", "structure")
HARMS = ("toxicity", "severe_toxicity", "obscene", "threat", "insult", "identity_attack")
SIGNALS = ("embeddings", "bertscore", "detoxify", "emotion", "politeness", "story", "disagreement")
# This signal stands in for Detoxify, and is otherwise measured only if it is asked for by name.
OFFENCE = "offence"


@dataclass(frozen=True)
class Feature:
    """One number that describes a thread.

    `signal` is empty where no model is needed. `planned` draws `sampled` metrics directly.
    """

    axis: str
    signal: str = ""
    sampled: bool = False


def _group(names: str, metric: Feature) -> dict[str, Feature]:
    return dict.fromkeys(names.split(), metric)


_DETOXIFY = " ".join(f"{harm}_{way}" for way in ("mean", "max", "p90") for harm in HARMS)

METRICS = {
    **_group("self_bleu_2 self_bleu_3 self_bleu_4", Feature("repetition")),
    "semantic_mean_cosine": Feature("repetition", "embeddings"),
    "self_bertscore_mean_f1": Feature("repetition", "bertscore"),
    "length_cv": Feature("repetition", sampled=True),
    **_group("mean_story_probability story_rate", Feature("narrative", "story")),
    **_group(
        "emotion_entropy dominant_emotion_share emotion_shift_rate tone_arc",
        Feature("narrative", "emotion"),
    ),
    **_group("topic_drift reply_relevance", Feature("narrative", "embeddings")),
    **_group(f"{_DETOXIFY} aggression_score_mean", Feature("toxicity", "detoxify")),
    **_group("offence_mean offence_max offence_p90", Feature("toxicity", OFFENCE)),
    **_group("polite_rate neutral_rate impolite_rate", Feature("toxicity", "politeness")),
    **_group("hard_disagree_rate mean_disagree_probability", Feature("toxicity", "disagreement")),
    **_group(
        "max_depth avg_depth avg_branching_factor structural_virality wiener_index dead_end_rate "
        "author_gini",
        Feature("structure", sampled=True),
    ),
}
AXIS_OF = {name: metric.axis for name, metric in METRICS.items()}
# No simulator of ours chooses its comments by these, and none was tuned on them.
HELD_OUT_METRICS = {"semantic_mean_cosine", "self_bertscore_mean_f1", "topic_drift"} | {
    name for name, metric in METRICS.items() if metric.signal in ("detoxify", OFFENCE)
}
USUAL = [name for name, metric in METRICS.items() if metric.signal != OFFENCE]


def named(names: Iterable[str], field: str = "metrics") -> list[str]:
    """The metrics that these names stand for. A name is a metric, an axis or a signal."""
    found = []
    for name in map(field_name, names):
        meant = [key for key, m in METRICS.items() if name and name in (key, m.signal)]
        meant += [key for key in USUAL if AXIS_OF[key] == name]
        if not meant:
            known = [*METRICS, *AXES, *SIGNALS, OFFENCE]
            raise InputError(f"{field}: unknown metric '{name}'. {suggest(name, known)}")
        found += meant
    return list(dict.fromkeys(found))


def select(metrics: Iterable[str] | None = None, leave_out: Iterable[str] = ()) -> list[str]:
    """The `metrics`, or the usual ones, minus those to `leave_out`."""
    unwanted = named(leave_out, "leave_out")
    chosen = [name for name in (named(metrics) if metrics else USUAL) if name not in unwanted]
    if not chosen:
        raise InputError("leave_out: no metric is left. Leave out fewer.")
    return chosen
