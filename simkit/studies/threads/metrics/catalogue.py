"""Every thread metric, with its axis and signal, and which of two sets' scores may be compared."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from simkit.errors import InputError, suggest
from simkit.io.records import field_name

AXES = ("repetition", "narrative", "toxicity", "structure")
HARMS = ("toxicity", "severe_toxicity", "obscene", "threat", "insult", "identity_attack")
SIGNALS = ("embeddings", "bertscore", "detoxify", "emotion", "politeness", "story", "disagreement")
SENSE = "sense"
# This signal stands in for Detoxify, and is otherwise measured only if it is asked for by name.
OFFENCE = "offence"

_DETOXIFY = " ".join(f"{harm}_{way}" for way in ("mean", "max", "p90") for harm in HARMS)
BINDING_SHARE = 0.05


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
    **_group("coherence reply_fit", Feature("narrative", SENSE)),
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
    name for name, metric in METRICS.items() if metric.signal in ("detoxify", OFFENCE, SENSE)
}
USUAL = [name for name, metric in METRICS.items() if metric.signal != OFFENCE]


def named(names: Iterable[str], field: str = "metrics") -> list[str]:
    """The metrics that these names stand for. A name is a metric, an axis or a signal."""
    metrics = []
    for name in map(field_name, names):
        meant = [key for key, m in METRICS.items() if name and name in (key, m.signal)]
        meant += [key for key in USUAL if AXIS_OF[key] == name]
        if not meant:
            known = [*METRICS, *AXES, *SIGNALS, SENSE, OFFENCE]
            raise InputError(f"{field}: unknown metric '{name}'. {suggest(name, known)}")
        metrics += meant
    return list(dict.fromkeys(metrics))


def select(metrics: Iterable[str] | None = None, leave_out: Iterable[str] = ()) -> list[str]:
    """The `metrics`, or the usual ones, minus those to `leave_out`."""
    unwanted = named(leave_out, "leave_out")
    chosen = [name for name in (named(metrics) if metrics else USUAL) if name not in unwanted]
    if not chosen:
        raise InputError("leave_out: no metric is left. Leave out fewer.")
    return chosen


STRUCTURE = [name for name, metric in METRICS.items() if metric.axis == "structure"]


def check_instruments(tags: Iterable[tuple[object, str]]) -> None:
    """Refuses scores from different scoring models. Each tag comes with the name of its source."""
    first, *others = tags
    for source, tag in others:
        if tag != first[1]:
            profile = tag.partition("-")[0]
            raise InputError(
                f"{source}: instruments: scored with '{tag}', but {first[0]} with '{first[1]}'. "
                "Scores from different scoring models are never compared. Score both from their "
                f"text with the same ones, such as `--instruments {profile}`."
            )


def cut_short(table: pd.DataFrame, other: pd.DataFrame) -> pd.Series:
    """Which of the table's trees were collected under a depth cap that `other` goes beyond.

    A cap that hardly any tree reaches has cut nothing that matters, and is passed over.
    """
    reached = (table["depth_reached"] >= table["depth_cap"]).to_numpy()
    shares = pd.Series(reached).groupby(table["depth_cap"].to_numpy()).mean()
    binding = shares.index[
        (shares >= BINDING_SHARE) & (shares.index < other["depth_reached"].max())
    ]
    return table["depth_cap"].isin(binding)


def without_structure(table: pd.DataFrame, rows: pd.Series) -> pd.DataFrame:
    """The table with the structure metrics of those rows missing."""
    table = table.copy()
    table.loc[rows.to_numpy(), table.columns.intersection(STRUCTURE)] = float("nan")
    return table


def cap_note(count: int, whose: str) -> str:
    return (
        f"{count} {whose} trees were cut at a fixed depth when collected, and the other side has "
        "deeper ones, so they are left out of the structure metrics."
    )
