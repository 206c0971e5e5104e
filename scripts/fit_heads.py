"""Fits the fast scoring models' classifiers, and prints how they do on held-out labels.

Usage: SIMKIT_DATA=FOLDER python scripts/fit_heads.py [--offence]
New weights are a new instrument, so run scripts/store_threads.py afterwards. `--offence` fits the
offence classifier instead, on which no stored score depends.
"""

import sys
from pathlib import Path

import numpy as np
from heldout import evaluate, evaluate_toxicity, labelled, vectors_for
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedGroupKFold

from simkit.settings import setting
from simkit.studies.threads.metrics import classifiers

# Cross-validation on the rows that are fitted on picks one of these for each classifier.
INVERSE_PENALTIES = [0.0003, 0.001, 0.003, 0.01]
# Five cues would drown among a thousand other features, so they are penalised less.
CUE_WEIGHT = 10


def fit(signal: str, folder: Path) -> dict[str, np.ndarray]:
    """A logistic regression on standardised features, with the scaling folded into its weights."""
    rows = labelled(signal, folder).query("not held_out").explode("labels")
    items = list(rows["item"])
    features = classifiers.features(signal, items, vectors_for(items))
    centre, scale = features.mean(axis=0), features.std(axis=0).clip(0.01)
    if signal == "story":
        scale[-len(classifiers.STORY_CUES) :] /= CUE_WEIGHT
    shares = 1 / rows.groupby(level=0)["labels"].transform("size")
    search = GridSearchCV(
        LogisticRegression(max_iter=300, tol=1e-3),
        {"C": INVERSE_PENALTIES},
        scoring="neg_log_loss",
        cv=StratifiedGroupKFold(3),
    )
    groups = [item[0] if isinstance(item, tuple) else item for item in items]
    labels = np.array(list(rows["labels"]))
    search.fit((features - centre) / scale, labels, groups=groups, sample_weight=shares.to_numpy())
    model = search.best_estimator_
    print(f"{signal}: {len(rows)} labels, C = {model.C}", flush=True)
    slopes = (model.coef_ / scale).T.astype(np.float16)
    offsets = model.intercept_ - centre @ slopes.astype(float)
    if len(model.classes_) == 2:
        slopes, offsets = np.pad(slopes, ((0, 0), (1, 0))), np.pad(offsets, (1, 0))
    return {"slopes": slopes, "offsets": offsets, "classes": model.classes_}


def main() -> None:
    if not (data := setting("SIMKIT_DATA")):
        sys.exit("Set SIMKIT_DATA to a folder that holds labels/ and threads/.")
    offence = "--offence" in sys.argv
    signals = ["offence"] if offence else classifiers.SIGNALS
    weights = {
        f"{signal}_{part}": values
        for signal in signals
        for part, values in fit(signal, Path(data)).items()
    }
    np.savez_compressed(classifiers.file_of(signals[0]), format=classifiers.FORMAT, **weights)
    classifiers.digest.cache_clear()
    print((evaluate_toxicity if offence else evaluate)(Path(data)).round(3).to_string(index=False))


if __name__ == "__main__":
    main()
