"""Fits the stance classifier that reads simulated crowds, on development data only.

Usage: SIMKIT_DATA=FOLDER python scripts/fit_reader.py
It prints figures from cross-validation by thread. The audit notebook measures the test cases.
"""

import numpy as np
import pandas as pd
from scipy.special import softmax
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold, cross_val_predict

from simkit.io.case_records import Stances
from simkit.io.cases import load_cases
from simkit.io.datasets import require_dataset
from simkit.io.threads import iter_threads
from simkit.settings import bundled
from simkit.studies.reactions.metrics.scores import brier
from simkit.studies.reactions.predictors import stance
from simkit.studies.reactions.predictors.crowd import from_counts

SIDES = ["for", "against", "neutral"]
INVERSE_PENALTY = 0.001
# Summed probabilities pull every thread toward an even split. Scaling the logits undoes that.
SHARPNESS = [1, 1.5, 2, 3, 4]


def labelled() -> pd.DataFrame:
    """The rows of scripts/labels/stance.csv, with their text."""
    rows = pd.read_csv(bundled("scripts/labels/stance.csv"), dtype=str)
    rows["case"] = rows["platform"] + "-" + rows["thread_id"]
    if taken := set(rows["case"]) & {case.id for case in load_cases(bundled("cases"))}:
        raise SystemExit(f"{min(taken)} is a test case. Remove its labels.")
    texts = {
        (platform, comment.id): comment.text
        for platform in rows["platform"].unique()
        for thread in iter_threads(require_dataset(platform))
        for comment in thread.comments
    }
    return rows.assign(text=[texts[row.platform, row.comment_id] for row in rows.itertuples()])


def thread_scores(rows: pd.DataFrame, probabilities: np.ndarray) -> tuple[float, float]:
    """The mean Brier score of the labelled threads, and ρ with their share in favour."""
    counts = pd.crosstab(rows["case"], rows["stance"])
    truths = [Stances.model_validate(row) for row in counts.to_dict("records")]
    summed = pd.DataFrame(probabilities).groupby(rows["case"]).sum()
    pairs = list(zip(map(from_counts, summed.to_numpy()), truths, strict=True))
    shares = [(read.support, true.support) for read, true in pairs if true.support is not None]
    errors = [brier(read.sentiment or {}, true.sentiment) for read, true in pairs]
    return float(np.mean(errors)), spearmanr(shares).statistic


def main() -> None:
    rows = labelled()
    features, labels = stance.features(list(rows["text"])), rows["stance"].map(SIDES.index)
    centre, scale = features.mean(axis=0), features.std(axis=0).clip(0.01)
    scaled, model = (features - centre) / scale, LogisticRegression(C=INVERSE_PENALTY)
    logits = cross_val_predict(
        model, scaled, labels, groups=rows["case"], cv=GroupKFold(5), method="decision_function"
    )
    print(f"{len(rows)} comments: accuracy {(logits.argmax(axis=1) == labels).mean():.3f}")
    tried = {each: thread_scores(rows, softmax(each * logits, axis=1)) for each in SHARPNESS}
    for sharpness, (error, rho) in tried.items():
        print(f"sharpness {sharpness}: Brier score {error:.3f}, ρ {rho:.3f}")
    sharpness = min(tried, key=tried.__getitem__)
    model.fit(scaled, labels)
    slopes = (sharpness * model.coef_ / scale).T.astype(np.float16)
    offsets = sharpness * model.intercept_ - centre @ slopes.astype(float)
    np.savez_compressed(stance.WEIGHTS, slopes=slopes, offsets=offsets)


if __name__ == "__main__":
    main()
