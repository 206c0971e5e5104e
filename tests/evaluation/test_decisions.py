"""Decisions, effects, open answers and toplines, against scipy, statsmodels and known values."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from sklearn.feature_extraction.text import TfidfVectorizer
from support.panels import survey

import simkit
from simkit.errors import InputError

SAT = ["Poor", "Fair", "Good", "Excellent"]
GAPS = {"kept": 1.0, "lost": 1.0, "made": 0.0, "turned": 1.0}


def sample(seed, n=600, gaps=GAPS, drinks=(0.5, 0.3, 0.2), nps=9.0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"segment": rng.choice(["new", "old"], n)})
    for name, gap in gaps.items():
        table[name] = (rng.normal(4, 1.2, n) + gap * (table["segment"] == "new")).round().clip(1, 7)
    table["drink"], table["sat"] = (
        rng.choice(["tea", "coffee", "milk"], n, p=drinks),
        rng.choice(SAT, n),
    )
    return table.assign(recommend=rng.normal(nps, 3, n).round().clip(0, 10))


WRONG = {"kept": 1.0, "lost": 0.0, "made": 1.0, "turned": -1.0}


@pytest.fixture(scope="module")
def tables():
    return sample(0), sample(1, gaps=WRONG, drinks=(0.3, 0.5, 0.2), nps=5)


def test_each_kind_of_decision_has_its_figures_and_outcome(tables):
    run = simkit.evaluate(*tables, groups=["segment"], concepts=["kept", "turned"])
    rows = run.table("decisions").set_index(["decision", "question"]).sort_index()
    assert rows.loc["gap"].loc[[*GAPS], "outcome"].tolist() == [
        "same",
        "missed",
        "invented",
        "reversed",
    ]
    for side, table in zip(["real", "synthetic"], tables, strict=True):
        new, old = (own["turned"] for _, own in table.groupby("segment"))
        scores = table["recommend"]
        expected = {
            ("gap", "turned"): new.mean() - old.mean(),
            ("top_answer", "drink"): table["drink"].eq("tea").mean()
            - table["drink"].eq("coffee").mean(),
            ("top_two", "sat"): table["sat"].isin(SAT[2:]).mean(),
            ("nps", "recommend"): (scores >= 9).mean() - (scores <= 6).mean(),
            ("order", "kept, turned"): table["kept"].mean() - table["turned"].mean(),
        }
        assert rows.loc[[*expected], side].tolist() == pytest.approx([*expected.values()])
    assert rows.loc[[*expected], "outcome"].tolist() == [
        "reversed",
        "reversed",
        "same",
        "reversed",
        "invented",
    ]
    assert rows.loc[
        [("top_answer", "drink")], ["real_pick", "synthetic_pick"]
    ].to_numpy().tolist() == [["tea", "coffee"]]
    welch = stats.ttest_ind(
        *(own["made"] for _, own in tables[0].groupby("segment")), equal_var=False
    )
    assert rows.loc["gap"].at["made", "real_p"] == pytest.approx(welch.pvalue, abs=0.002)
    assert "the NPS of recommend (reversed" in run.overview.answer
    assert rows.loc["gap"].loc[[*GAPS], "fault"].tolist() == [False, True, True, True]
    cell = (
        run.table("crosstabs")
        .query("predictor == 'human' and group == 'new' and option == 'tea'")
        .iloc[0]
    )
    counts = pd.crosstab(tables[0]["segment"], tables[0]["drink"] == "tea")
    assert cell[["share", "base", "p"]].tolist() == pytest.approx(
        [
            counts.loc["new", True] / counts.loc["new"].sum(),
            counts.loc["new"].sum(),
            stats.chi2_contingency(counts, correction=False).pvalue,
        ]
    )


def test_gaps_are_those_of_one_cluster_for_each_person(tables):
    rng = np.random.default_rng(0)
    sides = [
        t.assign(w=rng.uniform(0.2, 3, len(t)), kept=t["kept"].mask(rng.random(len(t)) < 0.3))
        for t in tables
    ]
    terms = {"groups": ["segment", "drink"], "weight": "w"}
    alone = [t.assign(home=np.arange(len(t)) + 1000 * at) for at, t in enumerate(sides)]
    runs = simkit.evaluate(*sides, **terms), simkit.evaluate(*alone, cluster="home", **terms)
    quick, slow = (run.table("decisions").query("decision == 'gap'") for run in runs)
    assert len(quick) >= len(GAPS)
    pd.testing.assert_frame_equal(quick, slow)


def test_rounding_error_gives_no_group_a_lead_where_all_answer_alike(tables):
    human = tables[0].assign(w=np.random.default_rng(0).uniform(0.2, 3, len(tables[0])))
    constant = human.assign(**dict.fromkeys(GAPS, 6))
    run = simkit.evaluate(human, constant, groups=["segment", "drink"], weight="w")
    assert (
        run.table("decisions")
        .query("decision == 'gap' and question in @GAPS")["synthetic"]
        .eq(0)
        .all()
    )
    cells = run.table("crosstabs").query("predictor == 'synthetic' and question in @GAPS")
    assert len(cells) and cells["p"].isna().all()


@pytest.mark.slow
def test_the_second_sample_is_what_a_second_sample_gets():
    gaps = {f"q{at}": 0.0 if at % 2 else at / 150 for at in range(80)}
    runs = (
        simkit.evaluate(sample(s, 300, gaps), sample(s + 50, 300, gaps), groups=["segment"])
        for s in range(4)
    )
    counts = pd.concat(run.table("decision_counts") for run in runs)
    totals = counts.groupby(["decision", "outcome"])[["count", "second_sample"]].sum()
    assert (
        (totals["count"] - totals["second_sample"]).abs() < 3 * totals["second_sample"] ** 0.5 + 3
    ).all()
    assert totals.at[("gap", "invented"), "count"] > 10


def test_a_group_too_small_to_test_is_named(tables):
    human = tables[0].assign(segment=tables[0]["segment"].mask(tables[0].index < 7, "rare"))
    checks = simkit.evaluate(human, tables[1], groups=["segment"]).checks.set_index("code")
    assert "no gap is tested for rare" in checks.at["small_groups", "text"]


def conjoint(seed, effect):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"person": np.repeat(range(80), 5), "price": rng.choice([4, 6, 9], 400)})
    table = table.assign(
        arm=rng.choice(["control", "ad"], 400), wt=np.repeat(rng.uniform(1, 3, 80), 5)
    )
    liking = np.repeat(rng.normal(6, 1, 80), 5) + rng.normal(0, 1, 400) - table["price"] / 3
    return table.assign(buy=(liking + effect * table["arm"].eq("ad")).round().clip(1, 7))


def test_effects_equal_statsmodels_and_replay():
    human, panel = conjoint(0, 1), conjoint(1, -1)
    formula = "buy ~ C(arm, Treatment('control')) + price"
    run = simkit.evaluate(human, panel, formula=formula, cluster="person", weight="wt")
    effects = run.table("effects").set_index("term")
    for side, table in {"real": human, "synthetic": panel}.items():
        fit = smf.wls(formula, table, weights=table["wt"]).fit(
            cov_type="cluster", cov_kwds={"groups": table["person"]}
        )
        assert effects[side].to_dict() == pytest.approx(fit.params.to_dict())
        assert effects[f"{side}_error"].to_dict() == pytest.approx(fit.bse.to_dict())
    both = pd.concat([human.assign(ours=0), panel.assign(ours=1)], ignore_index=True)
    fit = smf.wls("buy ~ ours * (arm + price)", both, weights=both["wt"]).fit(
        cov_type="cluster", cov_kwds={"groups": both["person"]}, use_t=True
    )
    assert effects.loc["price", ["low", "high"]].tolist() == pytest.approx(
        fit.conf_int().loc["ours:price"].tolist(), rel=0.01
    )
    assert "[T.ad] (reversed" in run.overview.answer
    pd.testing.assert_frame_equal(
        simkit.replay(run.export("bundle")).table("effects"), run.table("effects")
    )


def test_worded_outcomes_and_a_twins_own_predictors(tables):
    human, panel = (table.assign(person=range(600)) for table in tables)
    for outcome, values in {
        "sat": panel["sat"].map(SAT.index) + 1,
        "I(drink == 'tea')": panel["drink"].eq("tea"),
    }.items():
        run = simkit.evaluate(
            human, panel.drop(columns="segment"), id="person", formula=f"{outcome} ~ segment"
        )
        new, old = values.groupby(human["segment"]).mean()
        assert run.table("effects")["synthetic"].tolist() == pytest.approx([new, old - new])


def test_a_bad_formula_is_refused_and_a_panel_without_an_arm_is_incomplete():
    human, panel = conjoint(0, 1), conjoint(1, 1)
    for formula, message in {
        "buy ~ arms": "no column 'arms'. Did you mean 'arm'",
        "buy ~ I(open('ran', 'w'))": "runs no code",
    }.items():
        with pytest.raises(InputError, match=message):
            simkit.evaluate(human, panel, formula=formula)
    assert not Path("ran").exists()
    run = simkit.evaluate(human, panel.assign(arm="ad"), formula="buy ~ arm")
    assert run.table("effects").empty and "unfitted" in set(run.checks["code"])
    assert "No fault" not in run.verdict


def comments(seed, opening=""):
    rng = np.random.default_rng(seed)
    words = [f"zq{n}" for n in range(300)]
    return [f"{opening}{' '.join(rng.choice(words, 8))} zqown{at}" for at in range(60)]


def test_open_answers_give_figures_and_no_words():
    human, fair, stilted = (
        sample(seed, 60).assign(person=range(60), why=comments(seed, opening))
        for seed, opening in enumerate(["", "", "Overall, I feel that "])
    )
    panels = {"fair": fair, "stilted": stilted, "copied": fair.assign(why=human["why"])}
    run = simkit.evaluate(human, panels, id="person")
    rows = run.table("open_answers").set_index("predictor")
    vectors = TfidfVectorizer(stop_words="english").fit_transform([*human["why"], *stilted["why"]])[
        60:
    ]
    assert rows.at["stilted", "synthetic_sameness"] == pytest.approx(
        (vectors @ vectors.T).toarray()[np.triu_indices(60, 1)].mean()
    )
    assert rows["synthetic_words"].tolist() == [9, 13, 9] and rows.at["fair", "own_low"] > 0.8
    assert rows.at["fair", "auc_low"] < 0.5 < rows.at["stilted", "auc_low"]
    assert run.table("diagnosis").query("check in ['open_answers', 'copy']")[
        ["predictor", "check"]
    ].to_numpy().tolist() == [["stilted", "open_answers"], ["copied", "copy"]]
    pd.testing.assert_frame_equal(
        simkit.replay(run.export("bundle")).table("open_answers"), run.table("open_answers")
    )
    assert "zqown" not in str(run.scored.source.snapshot())
    assert not any(b"zqown" in file.read_bytes() for file in Path("bundle").rglob("*.*"))


def toplines_of(table):
    long = table.melt("segment", ["drink", "sat"], "question", "option")
    parts = [long.assign(group=""), long.assign(group=long["segment"])]
    return pd.concat(parts).value_counts(["question", "group", "option"]).reset_index(name="count")


@pytest.mark.parametrize("sides", [(0,), (1,), (0, 1)])
def test_toplines_stand_in_for_rows(sides):
    rows = [
        sample(seed, drinks=drinks)[["segment", "drink", "sat"]]
        for seed, drinks in enumerate([(0.5, 0.3, 0.2), (0.3, 0.5, 0.2)])
    ]
    rows[1].loc[rows[1]["segment"].eq("new") & (rows[1].index < 200), "sat"] = "Poor"
    given = [toplines_of(table) if at in sides else table for at, table in enumerate(rows)]
    runs = [simkit.evaluate(*pair, groups=["segment"]) for pair in (rows, given)]
    for name, columns in {
        "decisions": ["real", "synthetic", "real_p", "synthetic_base"],
        "agreement": ["estimate"],
        "crosstabs": ["share", "base", "p"],
    }.items():
        ours, theirs = (np.sort(run.table(name)[columns].to_numpy(float), axis=0) for run in runs)
        assert ours == pytest.approx(theirs)
    assert runs[1].table("decisions").query("decision == 'gap' and question == 'sat'")[
        "outcome"
    ].tolist() == ["invented"]
    assert runs[1].summary["estimate"][0] == pytest.approx(runs[0].summary["estimate"][0])
    assert {"correlations", "coverage"}.isdisjoint(runs[1].table("diagnosis")["check"])
    assert len(simkit.replay(runs[1].export("bundle")).table("decisions")) == len(
        runs[0].table("decisions")
    )
    with pytest.raises(InputError, match="toplines have no respondents"):
        simkit.evaluate(*given, formula="sat ~ segment")


def test_a_crosstab_is_read_and_only_real_shares_need_a_base(tables):
    Path("vendor.csv").write_text(
        "drink,,,\n,Total,New,Old\ntea,30%,50%,10%\ncoffee,50%,30%,70%\nmilk,20%,20%,20%\n"
    )
    run = simkit.evaluate(tables[0], "vendor.csv", questions=["drink"], groups=["segment"])
    gaps = run.table("decisions").query("decision == 'gap' and outcome == 'invented'")
    assert sorted(gaps["synthetic"]) == pytest.approx([-0.4, 0.4])
    with pytest.raises(InputError, match="n: missing"):
        simkit.evaluate("vendor.csv", tables[0])


def test_the_369_gaps_of_twin_2k(data):
    answers = pd.read_csv(data / "published/twin2k-wave4.csv.gz")
    pairs = {"gender": ["Female", "Male"], "age": ["18-29", "65+"]}
    pairs["political_affiliation"] = ["Democrat", "Republican"]
    profiles = pd.read_csv(data / "people/profiles.csv").set_index("person")[[*pairs]]
    answers = answers.join(profiles.where(profiles.isin(pairs)), on="TWIN_ID")
    human, twins = (answers[answers["source"] == s].iloc[:, 2:] for s in ("human", "gpt-4.1"))
    ends = human.iloc[:, :123].agg(["min", "max"])
    questions = [
        {"id": name, "type": "scale", "options": [*own], "strays": True}
        for name, own in ends.items()
    ]
    run = simkit.evaluate(human, twins, questionnaire=questions, groups=[*pairs])
    gaps = run.table("decisions").query("decision == 'gap'")["outcome"].value_counts()
    assert [gaps.drop("missed").sum(), gaps["same"], gaps["reversed"]] == [130, 59, 9]


def test_the_figure_that_vendors_quote_on_pew(data):
    pew = pd.read_csv(data / "published/pew-twins.csv.gz", keep_default_na=False)
    pew = pew[pew["option"] != "Refused"]
    sides = (pew[["id", "question", "option"]].assign(count=pew[s]) for s in ("human", "twins"))
    options = pew.groupby("id", sort=False)["option"].agg(list)  # "Not sure" counts as one
    questions = [{"id": name, "type": "choice", "options": own} for name, own in options.items()]
    figures = simkit.evaluate(*sides, questionnaire=questions).table("agreement")[
        ["estimate", "equal_shares"]
    ]
    assert figures.iloc[0].tolist() == pytest.approx([0.838, 0.854], abs=0.0006)
    assert figures.iloc[1].tolist() == pytest.approx([0.64, 0.30], abs=0.006)


def test_the_moral_machine(data):
    human = pd.read_csv(data / "published/moral-machine.csv.gz").dropna()
    terms = {"formula": "Saved ~ Intervention + Barrier + NumberOfCharacters", "cluster": "person"}
    run = simkit.evaluate(
        human, human.assign(Saved=human["gpt4o_Saved"]), questions=["Saved"], **terms
    )
    row = run.table("effects").set_index("term").loc["Barrier", ["real", "real_error", "synthetic"]]
    assert row.tolist() == pytest.approx([-0.098, 0.009, -0.364], abs=0.0006)
    assert "the effect of Barrier (wrong in size" in run.overview.answer


def test_the_fahey_experiment(data):
    table = pd.read_csv(data / "published/fahey-experiment.csv.gz")
    panels = {
        name: pd.concat(
            pd.DataFrame({"T": t, "Y": table[f"{name}_if_{arm}"]})
            for t, arm in enumerate(["control", "treated"])
        )
        for name in ("gpt4o", "llama", "claude_haiku")
    }
    rows = (
        simkit.evaluate(table[["T", "Y"]], panels, formula="Y ~ T")
        .table("effects")
        .query("term == 'T'")
    )
    figures = [*rows.iloc[0][["real", "real_error"]], *rows["synthetic"]]
    assert figures == pytest.approx([0.195, 0.075, 0.097, 0.212, 0.019], abs=0.0006)


def test_the_story_answers(data):
    answers = pd.read_csv(data / "published/story-answers.csv.gz")
    human, twins = (own.drop(columns="source") for _, own in answers.groupby("source"))
    run = simkit.evaluate(human, twins, id="TWIN_ID", output_dir="out")
    means = run.table("open_answers").mean(numeric_only=True)
    assert means[["real_words", "synthetic_words"]].round().tolist() == [24, 43]
    assert means[["real_sameness", "synthetic_sameness"]].round(3).tolist() == [0.018, 0.086]
    assert len(run.table("open_answers")) == 14 and "a classifier tells" in run.verdict


def test_a_question_with_a_single_answer_has_no_gaps():
    human, panel = (survey(200, seed).assign(same=3) for seed in (0, 1))
    run = simkit.evaluate(human, panel, questions=["q0", "same"], profile="side")
    assert set(run.table("decisions")["question"]) == {"q0"}


def test_a_group_with_no_other_beside_it_is_not_tested():
    weights = np.random.default_rng(0).uniform(1, 3, 60)
    human, panel = (survey(60, seed, 30).assign(side="north", w=weights) for seed in (0, 1))
    human.loc[:3, "side"] = panel.loc[:3, "side"] = "south"
    cells = simkit.evaluate(human, panel, groups="side", weight="w").table("crosstabs")
    assert set(cells["group"]) == {"north"} and cells["p"].isna().all()
