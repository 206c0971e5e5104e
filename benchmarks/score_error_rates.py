"""The rows of `error_rates.py` for means and ranks: how often a verdict on 30 cases is wrong."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from scipy.stats import binom

from simkit.stats import contrast, contrast_rho, summarize, summarize_rho

N = 30
MARGIN = 0.05
Rng = np.random.Generator
Draw = Callable[[Rng], np.ndarray]  # cases × seeds


def beta_binomial(a: float, b: float, seeds: int) -> Draw:
    return lambda rng: (rng.random((N, seeds)) < rng.beta(a, b, (N, 1))).astype(float)


def mostly_zero(share: float, size: Draw) -> Draw:
    return lambda rng: (rng.random((N, 1)) < share) * size(rng)


def uniform(low: float, high: float) -> Draw:
    return lambda rng: rng.uniform(low, high, (N, 1))


def picks(values: list[float], chances: list[float]) -> Draw:
    return lambda rng: rng.choice(values, (N, 1), p=chances)


# Each with its true mean.
BOUNDED: dict[str, tuple[Draw, float]] = {
    "beta-binomial, mean 0.5, 1 seed": (beta_binomial(2, 2, 1), 0.5),
    "beta-binomial, mean 0.5, 5 seeds": (beta_binomial(2, 2, 5), 0.5),
    "beta-binomial, mean 0.7, 2 seeds": (beta_binomial(1.4, 0.6, 2), 0.7),
    "beta-binomial, mean 0.8, 3 seeds": (beta_binomial(4, 1, 3), 0.8),
    "beta-binomial, mean 0.9, 5 seeds": (beta_binomial(4.5, 0.5, 5), 0.9),
    "70% zero, the rest uniform": (mostly_zero(0.3, uniform(0, 1)), 0.15),
    "80% zero, the rest 0.2 to 0.6": (mostly_zero(0.2, uniform(0.2, 0.6)), 0.08),
    "90% zero, the rest uniform": (mostly_zero(0.1, uniform(0, 1)), 0.05),
    "skewed, beta(0.5, 3)": (lambda rng: rng.beta(0.5, 3, (N, 1)), 1 / 7),
}
HEAVY: dict[str, tuple[Draw, float]] = {
    "log loss, exponential": (lambda rng: rng.exponential(1, (N, 1)), 1.0),
    "log loss, log-normal": (lambda rng: rng.lognormal(0, 1, (N, 1)), float(np.exp(0.5))),
}

# Differences whose true mean is the margin.
AT_MARGIN: dict[str, Draw] = {
    "normal, sd 0.03": lambda rng: rng.normal(MARGIN, 0.03, (N, 1)),
    "normal, sd 0.1": lambda rng: rng.normal(MARGIN, 0.1, (N, 1)),
    "5% of cases differ by 1": picks([0, 1], [0.95, 0.05]),
    "10% differ by 1, a quarter in reverse": picks([0, 1, -1], [0.9, 0.075, 0.025]),
    "25% differ by 0.2": picks([0, 0.2], [0.75, 0.25]),
}

# Two predictors with the same true mean.
NULLS: dict[str, tuple[Draw, Draw]] = {
    "right or wrong, rate 0.7": (picks([0, 1], [0.3, 0.7]),) * 2,
    "beta-binomial, 5 seeds": (beta_binomial(2, 2, 5),) * 2,
    "80% zero": (mostly_zero(0.2, uniform(0, 1)),) * 2,
    "skewed against constant": (lambda rng: rng.beta(0.5, 2, (N, 1)), uniform(0.2, 0.2)),
}


def table(values: dict[tuple[str, str], np.ndarray]) -> pd.DataFrame:
    """A score table from an array of cases × seeds for each (predictor, metric)."""
    rows = [
        (case, predictor, seed, metric, value, "higher")
        for (predictor, metric), array in values.items()
        for (case, seed), value in np.ndenumerate(array)
    ]
    return pd.DataFrame(rows, columns=["case", "predictor", "seed", "metric", "value", "direction"])


def binary_coverage(rates: np.ndarray) -> np.ndarray:
    """Exact, for right-or-wrong scores have only 31 outcomes."""
    outcomes = {(str(k), "m"): (np.arange(N) < k).astype(float)[:, None] for k in range(N + 1)}
    summary = summarize(table(outcomes))
    covers = [(summary["low"] <= rate) & (rate <= summary["high"]) for rate in rates]
    return (np.array(covers) * binom.pmf(np.arange(N + 1), N, rates[:, None])).sum(axis=1)


def coverage(draw: Draw, truth: float, studies: int, rng: Rng) -> float:
    summary = summarize(table({(str(i), "m"): draw(rng) for i in range(studies)}))
    return ((summary["low"] <= truth) & (truth <= summary["high"])).mean()


def false_equivalence(draw: Draw, studies: int, rng: Rng) -> float:
    """An upper bound: it counts every 90% interval inside the margin, whatever the p."""
    values: dict[tuple[str, str], np.ndarray] = {}
    for i in range(studies):
        difference = draw(rng)
        # Small dense differences sit on scores that vary little: the easiest case to call equal.
        base = np.maximum(-difference, 0) if (difference == 0).any() else 0.4 + difference * 0
        values |= {("base", str(i)): base, ("new", str(i)): base + difference}
    contrasts = contrast(table(values), "base", MARGIN)
    return ((contrasts["low90"] > -MARGIN) & (contrasts["high90"] < MARGIN)).mean()


def false_winners(draws: tuple[Draw, Draw], family: int, studies: int, rng: Rng) -> float:
    """The share of families of true nulls in which any contrast is called better or worse."""
    values = {
        (name, str(i)): draw(rng)
        for i in range(studies * family)
        for name, draw in zip(("new", "base"), draws, strict=True)
    }
    p = contrast(table(values), "base")["p"].to_numpy().reshape(studies, family)
    return (p.min(axis=1) < 0.05 / family).mean()  # Holm's first step decides whether any wins


def rho_rates(strength: float, studies: int, rng: Rng) -> tuple[float, float]:
    """Coverage of ρ, and false winners between two equally good rankers, on two platforms."""
    rows = []
    for i in range(studies):
        true = rng.normal(size=N)
        for name in ("base", "new"):
            guess = strength * true + np.sqrt(1 - strength**2) * rng.normal(size=N)
            rows += [(c, name, str(i), guess[c], true[c], c % 2) for c in range(N)]
    columns = ["case", "predictor", "metric", "predicted", "true", "platform"]
    pairs = pd.DataFrame(rows, columns=columns)
    truth = 6 / np.pi * np.arcsin(strength / 2)
    summary = summarize_rho(pairs[pairs["predictor"] == "new"])
    covered = ((summary["low"] <= truth) & (truth <= summary["high"])).mean()
    return covered, (contrast_rho(pairs, "base")["p"] < 0.05).mean()


def measure(studies: int, seed: int = 2026) -> Iterator[tuple[str, str, float, str]]:
    """Each scenario's measure, name, rate, and the bound that the rate should keep."""
    rng, covers = np.random.default_rng(seed), "coverage of the 95% interval"
    exact = binary_coverage(np.linspace(0.5, 0.9, 41))
    for name, rate in {"lowest": exact.min(), "mean": exact.mean(), "highest": exact.max()}.items():
        yield covers, f"right or wrong at rates 0.5 to 0.9, exact: {name}", rate, "92.5% to 99%"
    for name, (draw, truth) in (BOUNDED | HEAVY).items():
        bound = "92.5% to 99%" if name in BOUNDED else ""
        yield covers, name, coverage(draw, truth, studies, rng), bound
    for name, draw in AT_MARGIN.items():
        rate = false_equivalence(draw, studies, rng)
        yield "a gap at the margin is called equivalent", name, rate, "at most 8%"
    for family, setting in {1: "alone", 5: "among five"}.items():
        for name, draws in NULLS.items():
            rate = false_winners(draws, family, studies, rng)
            yield f"a winner where there is none, {setting}", name, rate, "at most 6%"
    for strength in (0.0, 0.6):
        covered, winners = rho_rates(strength, studies // 2, rng)
        yield covers, f"ρ, true correlation {strength}", covered, ""
        yield (
            "a winner between equal rankers",
            f"true correlation {strength}",
            winners,
            "at most 6%",
        )
