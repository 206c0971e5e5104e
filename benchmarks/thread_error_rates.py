"""The thread statistics' part of `error_rates.py`, on the stored scores of real Reddit threads."""

from pathlib import Path

import numpy as np
import pandas as pd

from simkit import stats
from simkit.studies.threads.data import read_profiles
from simkit.studies.threads.metrics import METRICS

STORED = Path(__file__).parents[1] / "cases/threads/profiles-12.csv.gz"
MEASURED = ["self_bleu_2", "length_cv", "story_rate", "reply_relevance", "polite_rate", "max_depth"]
STUDIES = 200


def holds(rows, truth, low="low", high="high"):
    return ((rows[low] <= truth) & (truth <= rows[high])).mean()


def gap_of(simulated, real):
    gaps = {"only": stats.compare_distributions(simulated, real)}
    return gaps["only"].table, stats.summarize_axes(gaps, {"all": MEASURED})


def real_threads():
    real = read_profiles(STORED, METRICS).query("platform == 'reddit'")[MEASURED]
    return real.dropna().reset_index(drop=True)


def drawn(population, n, rng):
    return population.sample(n, replace=True, random_state=rng).reset_index(drop=True)


def threads(rng):
    """The real threads are the population. Two equal simulators are shifted and too alike."""
    real = real_threads()
    unreal = (
        real.mean() + 0.7 * (real - real.mean()) + real.std() * np.linspace(0, 1, len(MEASURED))
    )

    for name, population in {"a perfect simulator": real, "a flawed one": unreal}.items():
        deltas, gap = gap_of(population, real)
        for n in (30, 60):
            setting, found = f"{n} threads; {name}", []
            for _ in range(STUDIES):
                truth, *sides = (drawn(each, n, rng) for each in (real, population, population))
                gaps = {
                    k: stats.compare_distributions(s, truth)
                    for k, s in zip("ab", sides, strict=True)
                }
                groups = {"all": MEASURED}
                own = stats.summarize_axes({"a": gaps["a"]}, groups)
                found.append((gaps["a"].table, own, stats.contrast_axes(gaps, {"a": "b"}, groups)))
            metrics, means, paired = (pd.concat(part) for part in zip(*found, strict=True))
            true = metrics["metric"].map(deltas.set_index("metric")["cliffs_delta"])
            alarms = (means["verdict"] == "differs").mean() if population is real else None
            yield "Cliff's δ", setting, STUDIES, holds(metrics, true), alarms
            if population is unreal:
                yield "mean |δ|", setting, STUDIES, holds(means, gap["estimate"].iloc[0]), None
                ratio = holds(paired.dropna(subset="ratio"), 1, "ratio_low", "ratio_high")
                yield "ratio of mean |δ|", setting, STUDIES, ratio, None
            else:
                yield "mean |δ|", setting, STUDIES, holds(means, 0), None
            winners = (paired["p"] < 0.05).mean()
            yield "difference of mean |δ|", setting, STUDIES, holds(paired, 0), winners


def aucs(rng):
    real = real_threads()
    for name, shift in {"a perfect simulator": 0, "a flawed one": 0.5}.items():
        # Smooth noise keeps a thread that is drawn twice from giving itself away.
        def noisy(n, shift=0):
            return drawn(real, n, rng) + real.std().to_numpy() * rng.normal(
                shift, 0.5, (n, len(MEASURED))
            )

        found = pd.DataFrame(stats.separation(noisy(60, shift), noisy(60)) for _ in range(STUDIES))
        truth = found["auc"].mean() if shift else 0.5
        yield "AUC", f"60 threads; {name}", STUDIES, holds(found, truth), None

    values, inside = real["length_cv"], []
    for _ in range(STUDIES):
        band = stats.ecdf_band(drawn(values, 60, rng).to_numpy(), 60)
        curve = np.searchsorted(np.sort(drawn(values, 60, rng)), band["value"], "right") / 60
        inside.append(holds(band, curve))
    yield (
        "band of a distribution's curve",
        "60 threads, point by point",
        STUDIES,
        np.mean(inside),
        None,
    )
