"""Fits the classifier behind `coherence`, and tests the measure of sense on planted controls.

Usage: simkit fetch reddit hackernews && python scripts/fit_sense.py [--fit] [--split test]
It is fitted on `train` threads, and tested on `val` ones. New weights change stored scores, so run
scripts/store_threads.py after `--fit`.
"""

import argparse
from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from simkit import stats
from simkit.io.datasets import require_dataset
from simkit.io.threads import Thread, load_threads
from simkit.io.threads.records import POST
from simkit.studies.threads.data import in_drawn_order
from simkit.studies.threads.metrics import Instruments, classifiers, score_threads
from simkit.studies.threads.metrics.catalogue import SENSE
from simkit.studies.threads.metrics.sense import halves

COMMENTS, MIN_COMMENTS = 12, 5
TRAINING_COMMENTS = {"reddit": 600, "hackernews": 200}
TESTED_THREADS = 60
INVERSE_PENALTY = 0.001
# One cosine would drown among a thousand other features, so it is penalised less.
COSINE_WEIGHT = 30


def threads_of(dataset: str, split: str) -> list[Thread]:
    threads = in_drawn_order(load_threads(require_dataset(dataset)))
    large = (t for t in threads if t.split == split and len(t.comments) >= MIN_COMMENTS)
    return [thread.earliest(COMMENTS).as_first_posted() for thread in large]


def texts_of(threads: Sequence[Thread]) -> list[str]:
    return [c.text for thread in threads for c in thread.comments if c.readable]


def shuffled(text: str, rng: np.random.Generator) -> str:
    return " ".join(rng.permutation(text.split()))


def spliced(text: str, others: Sequence[str], rng: np.random.Generator) -> str:
    """As long as `text`: its first 30% to 70%, and then the end of another comment."""
    words = text.split()
    cut = max(1, round(len(words) * rng.uniform(0.3, 0.7)))
    donors = [w for other in others if other != text and len(w := other.split()) > len(words) - cut]
    donor = donors[rng.integers(len(donors))] if donors else []
    return " ".join(words[:cut] + donor[len(donor) - (len(words) - cut) :])


def rewritten(thread: Thread, change) -> Thread:
    comments = (
        c.model_copy(update={"text": change(c.text)}) if c.readable else c for c in thread.comments
    )
    return thread.replace(comments=list(comments))


def moved(thread: Thread, rng: np.random.Generator) -> Thread:
    """Each comment under an earlier one of its thread, or the post, but not its own parent."""
    comments = []
    for at, (comment, parent) in enumerate(zip(thread.comments, thread.parents, strict=True)):
        new = rng.choice([other for other in range(POST, at) if other != parent] or [POST])
        name = None if new == POST else thread.comments[new].id
        comments.append(comment.model_copy(update={"parent": name}))
    return thread.replace(comments=comments)


def controls(threads: Sequence[Thread], seed: int = 0) -> dict[str, list[Thread]]:
    rng, texts = np.random.default_rng(seed), texts_of(threads)
    return {
        "words shuffled": [rewritten(t, lambda text: shuffled(text, rng)) for t in threads],
        "spliced": [rewritten(t, lambda text: spliced(text, texts, rng)) for t in threads],
        "moved": [moved(thread, rng) for thread in threads],
    }


def fit() -> None:
    """A logistic regression that tells real training comments from shuffled and spliced ones."""
    rng, items = np.random.default_rng(0), {"real": [], "shuffled": [], "spliced": []}
    for dataset, count in TRAINING_COMMENTS.items():
        texts = texts_of(threads_of(dataset, "train"))
        # Each class has its own comments, and few of any one thread.
        drawn = iter([texts[at] for at in rng.permutation(len(texts)) if halves(texts[at])])
        items["real"] += [next(drawn) for _ in range(count)]
        items["shuffled"] += [shuffled(next(drawn), rng) for _ in range(count // 2)]
        items["spliced"] += [spliced(next(drawn), texts[:2000], rng) for _ in range(count)]
    rows = [(label, text) for label, some in items.items() for text in some if halves(text)]
    labels, texts = zip(*rows, strict=True)
    parts = [half for text in texts for half in halves(text)]
    vectors = Instruments(metrics=["embeddings"]).read([texts, parts], []).vectors
    features = classifiers.features(SENSE, texts, vectors)
    centre, scale = features.mean(axis=0), features.std(axis=0).clip(0.01)
    scale[-1] /= COSINE_WEIGHT
    model = LogisticRegression(C=INVERSE_PENALTY, max_iter=500)
    model.fit((features - centre) / scale, labels)
    slopes = (model.coef_ / scale).T.astype(np.float16)
    offsets = model.intercept_ - centre @ slopes.astype(float)
    parts = {"slopes": slopes, "offsets": offsets, "classes": model.classes_}
    weights = {f"{SENSE}_{part}": values for part, values in parts.items()}
    np.savez_compressed(classifiers.file_of(SENSE), format=classifiers.FORMAT, **weights)


def separations(split: str = "val") -> pd.DataFrame:
    """For each control, and for half of the real threads against the rest: the AUC and each δ.

    A `band` is the |δ| that two real samples of that size stay under 95% of the time.
    """
    threads, instruments = (
        threads_of("reddit", split)[:TESTED_THREADS],
        Instruments(metrics=[SENSE]),
    )
    pairs = {name: (planted, threads) for name, planted in controls(threads).items()}
    rows = {}
    for name, sides in (pairs | {"real against real": (threads[::2], threads[1::2])}).items():
        table, real = (score_threads(side, instruments)[instruments.metrics] for side in sides)
        band = stats.real_against_real(real).abs().quantile(0.95)
        deltas = stats.compare_distributions(table, real).table.set_index("metric")["cliffs_delta"]
        rows[name] = stats.separation(table, real) | dict(deltas) | dict(band.add_suffix("_band"))
    return pd.DataFrame(rows).T


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--fit", action="store_true", help="fit the classifier first")
    parser.add_argument("--split", default="val", choices=["val", "test"])
    arguments = parser.parse_args()
    if arguments.fit:
        fit()
    print(separations(arguments.split).round(3).to_string())
