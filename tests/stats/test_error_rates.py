"""The promised error rates, on seeded simulations. Each bound allows two standard errors."""

import numpy as np
import pytest

from benchmarks import score_error_rates as simulated

pytestmark = pytest.mark.slow


def noise(rate, studies):
    return 2 * np.sqrt(rate * (1 - rate) / studies)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def test_coverage_of_right_or_wrong_scores():
    coverage = simulated.binary_coverage(np.linspace(0.5, 0.9, 41))
    assert 0.925 <= coverage.min() <= coverage.max() <= 0.99
    assert coverage.mean() >= 0.94


def test_coverage_of_bounded_scores(rng):
    rates = np.array([simulated.coverage(*case, 300, rng) for case in simulated.BOUNDED.values()])
    assert rates.min() >= 0.925 - noise(0.925, 300)
    assert 0.94 <= rates.mean() <= 0.99


@pytest.mark.parametrize("draw", simulated.AT_MARGIN.values(), ids=simulated.AT_MARGIN)
def test_a_gap_at_the_margin_is_seldom_called_equivalent(draw, rng):
    assert simulated.false_equivalence(draw, 150, rng) <= 0.08


@pytest.mark.parametrize("draws", simulated.NULLS.values(), ids=simulated.NULLS)
def test_true_nulls_seldom_yield_a_winner(draws, rng):
    assert simulated.false_winners(draws, 2, 150, rng) <= 0.06 + noise(0.06, 150)


def test_rho_covers_and_seldom_yields_a_false_winner(rng):
    covered, winners = simulated.rho_rates(0.6, 100, rng)
    assert covered >= 0.925 - noise(0.925, 100)
    assert winners <= 0.06
