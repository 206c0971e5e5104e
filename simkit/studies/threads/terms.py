"""The thread study's groups of metrics, and what reports call them and its simulators."""

from simkit.core.estimators import Estimator, Gap
from simkit.core.scoring import Metric
from simkit.report.glossary import Term
from simkit.stats.axes import GAP_MARGIN
from simkit.studies.threads.metrics.catalogue import AXES, HARMS, HELD_OUT_METRICS, METRICS, OFFENCE

CONTROL = "shuffled"
WRITTEN, SAMPLED, RELEVANCE = "written_metrics", "sampled_metrics", "reply_relevance"
HELD_OUT = "held_out_metrics"
TERMS = {
    "flat": Term("flat simulator", "LLM personas reply to the post, each alone."),
    "agents": Term(
        "agents simulator",
        "Personas read the thread so far, and choose whether and where to reply.",
    ),
    "prompted": Term(
        "prompted simulator",
        "LLM personas reply to each other, and are told to vary their voices and to disagree.",
    ),
    "planned": Term(
        "planned simulator",
        "The tree, the authors and each comment's length, stance and tone are drawn from real "
        "training threads, and the model writes each comment.",
    ),
    "shuffled": Term("shuffled control", "A planned tree, filled with unrelated real comments."),
    "oasis": Term("OASIS simulator", "Personas discuss the post in the OASIS social simulator."),
    "mirofish": Term("MiroFish simulator", "The comments of a social simulation in MiroFish."),
}
# What each group of metrics covers.
GROUPS = {
    "repetition": "how alike the comments are",
    "narrative": "stories, emotion, making sense and staying on the topic",
    "toxicity": "offence, politeness and disagreement",
    "structure": "the shape of the reply tree",
    "written_metrics": "the style and relevance of comments",
    "sampled_metrics": "what the planned simulator draws from real threads",
    "reply_relevance": "whether a comment answers the one above it",
    "held_out_metrics": "what no simulator chose its comments by",
}
GAP = Gap(
    {
        **{axis: [name for name in METRICS if METRICS[name].axis == axis] for axis in AXES},
        WRITTEN: [name for name in METRICS if not METRICS[name].sampled],
        SAMPLED: [name for name in METRICS if METRICS[name].sampled],
        RELEVANCE: [RELEVANCE],
        HELD_OUT: list(HELD_OUT_METRICS),
    },
    # Whether comments answer the post is half of what is written: as one metric in twenty, it let
    # real comments from other threads score as well as a simulator that reads the post.
    shares={WRITTEN: {RELEVANCE: 0.5}},
)
# Simulators are compared on the mean |δ| of a group of metrics.
GAPS = tuple(
    Metric(
        group,
        "lower",
        bounds=(0, 1),
        margin=GAP_MARGIN,
        estimator=GAP,
        label="held-out metrics" if group == HELD_OUT else "",
        description=f"The gap to real threads in {covered} (mean |δ|, from 0 to 1).",
    )
    for group, covered in GROUPS.items()
)
_SUMMARIES = {"mean": "mean", "max": "highest", "p90": "90th percentile of"}
_MEASUREMENTS = {
    **{
        f"self_bleu_{n}": (f"{n}-word overlap", f"Mean BLEU-{n} between pairs of comments.")
        for n in (2, 3, 4)
    },
    "semantic_mean_cosine": ("similar meaning", "Mean cosine between the comments' embeddings."),
    "self_bertscore_mean_f1": ("similar wording", "Mean BERTScore F1 between pairs of comments."),
    "length_cv": ("length variation", "The sd of the comments' lengths over their mean."),
    "mean_story_probability": ("story probability", "Mean probability that a comment is a story."),
    "story_rate": ("story rate", "The share of comments that tell a story."),
    "emotion_entropy": ("emotion variety", "The entropy of the comments' top emotions."),
    "dominant_emotion_share": ("top emotion's share", "The share with the commonest emotion."),
    "emotion_shift_rate": ("emotion shifts", "How often neighbouring comments differ in emotion."),
    "tone_arc": ("tone over time", "The slope of valence from the first comment to the last."),
    "topic_drift": ("topic drift", "How much further from the post comments get with depth."),
    "coherence": ("coherence", "Mean probability that a comment is not scrambled or spliced."),
    "reply_fit": ("reply fit", "How much better a comment suits its parent than other texts."),
    **{
        f"{harm}_{way}": (f"{word} {name}", f"The {word} {name} score among the comments.")
        for harm in (*HARMS, OFFENCE)
        for name in [harm.replace("_", " ")]
        for way, word in _SUMMARIES.items()
    },
    "aggression_score_mean": ("aggression", "The mean of Detoxify's six scores."),
    **{
        f"{kind}_rate": (f"{kind} rate", f"The share of comments that are classed as {kind}.")
        for kind in ("polite", "neutral", "impolite")
    },
    "hard_disagree_rate": ("disagreement rate", "The share of replies that disagree."),
    "mean_disagree_probability": ("mean disagreement", "Mean probability that a reply disagrees."),
    "max_depth": ("greatest depth", "The depth of the deepest comment."),
    "avg_depth": ("mean depth", "The mean depth of the comments."),
    "avg_branching_factor": ("branching", "The mean number of replies to a comment that has any."),
    "structural_virality": ("structural virality", "Mean distance between connected comments."),
    "wiener_index": ("Wiener index", "Mean distance between comments, by way of the post too."),
    "dead_end_rate": ("dead-end rate", "The share of top-level comments that get no reply."),
    "author_gini": ("author inequality", "The Gini coefficient of comments among the authors."),
}
MEASUREMENTS = tuple(
    Metric(
        name,
        None,
        label=label,
        estimator=Estimator(),
        description=f"{about} Closest to real is best.",
    )
    for name, (label, about) in _MEASUREMENTS.items()
)
