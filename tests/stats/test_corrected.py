import numpy as np
import pytest
from scipy import stats as scipy_stats

from benchmarks.score_error_rates import table
from simkit import stats
from simkit.errors import InputError
from simkit.stats.corrected import corrected


def test_a_biased_judge_is_corrected():
    """The judge adds 0.15 to one predictor, which is in truth no better than the other."""
    rng, covered = np.random.default_rng(0), []
    for _ in range(100):
        true = {(name, "f1"): rng.uniform(0.1, 0.7, (60, 1)) for name in ("base", "new")}
        judged = {
            key: v + rng.normal(0.15 * (key[0] == "new"), 0.05, (60, 1)) for key, v in true.items()
        }
        labelled = table({key: values[:15] for key, values in true.items()})
        rows = corrected(table(judged), labelled, "base").set_index("quantity")
        covered.append(
            [
                rows.at[q, "low"] <= v <= rows.at[q, "high"]
                for q, v in [("new", 0.4), ("new − base", 0)]
            ]
        )
    assert rows.at["new", "judged"] > rows.at["new", "high"]
    assert np.mean(covered) >= 0.9
    with pytest.raises(InputError, match="needs 10"):
        corrected(table(judged), labelled.head(5), "base")


def test_any_statistic_gets_scipys_percentile_interval():
    values = np.random.default_rng(0).normal(size=200)
    ours = stats.resampled(np.std, values)
    theirs = scipy_stats.bootstrap([values], np.std, method="percentile").confidence_interval
    assert (ours["low"], ours["high"]) == pytest.approx(tuple(theirs), abs=0.015)
    twice = stats.resampled(np.std, np.tile(values, 2), clusters=np.tile(np.arange(200), 2))
    assert twice["low"] == pytest.approx(ours["low"])
