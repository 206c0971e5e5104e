from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from simkit.errors import InputError
from simkit.stats.formulas import columns_in, design_matrix


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"y": rng.normal(size=60), "the age": rng.integers(18, 80, 60)})
    table = table.assign(arm=rng.choice([*"abc"], 60), k=rng.integers(1, 4, 60))
    return table.mask(rng.random(table.shape) < 0.05).set_axis(range(100, 160))


@pytest.mark.parametrize(
    "formula",
    [
        "y ~ 1",
        "y ~ arm * Q('the age')",
        "y ~ 0 + C(k) + np.log(Q('the age'))",
        "np.sqrt(k) ~ C(arm, Treatment('b')) + I(-y ** 2 / 3)",
        "y ~ C(k, Treatment(reference=2.0)):arm",
    ],
)
def test_it_equals_statsmodels(table, formula):
    outcome, design = design_matrix(formula, table)
    model = smf.ols(formula, table.dropna(subset=columns_in(formula)))
    assert list(design) == model.exog_names
    assert np.allclose(design, model.exog) and np.allclose(outcome, model.endog)
    assert list(design.index) == list(outcome.index) == list(model.data.row_labels)


def test_a_comparison_is_an_outcome_and_a_blank_stays_out(table):
    outcome, _ = design_matrix("I(arm == 'a') ~ 1", table)
    assert outcome.tolist() == table["arm"].dropna().eq("a").tolist()


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ open('ran', 'w')", "runs no code"),
        ("y ~ I(__import__('pathlib').Path('ran').touch())", "runs no code"),
        ("y ~ C(arm, Treatment(open('ran', 'w')))", "It takes columns"),
        ("y ~ k.to_csv('ran')", "runs no code"),
        ("y ~ I(9 ** 9 ** 9)", "no row has"),
        ("y ~ arms", "no column 'arms'. Did you mean 'arm'"),
        ("y ~ C(arm, Treatment('z'))", "no level 'z'"),
        ("y ~ C(y):C(Q('the age'))", "over 500 terms"),
        ("arm ~ y", "not a number"),
        ("y + k", "one outcome"),
        ("y ~ (k", "Write it as"),
    ],
)
def test_it_runs_no_code_and_names_what_is_wrong(table, formula, message):
    with pytest.raises(InputError, match=message):
        design_matrix(formula, table)
    assert not Path("ran").exists()
