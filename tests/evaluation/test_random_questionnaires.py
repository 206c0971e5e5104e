"""Seeded studies in four tools' layouts: what is read, who is blamed and what is named."""

import pandas as pd
import pytest
from support.questionnaires import LAYOUTS, study

import simkit


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2 * len(LAYOUTS)))
def test_every_type_is_inferred_and_a_saved_questionnaire_gives_the_same_run(seed):
    asked, human, panel, _ = study(seed, 12, 300)
    inferred = simkit.Questionnaire.infer(human)
    assert [each.type for each in inferred.questions] == [each.type for each in asked]
    for ours, true in zip(inferred.questions, asked, strict=True):
        assert true.text in (ours.id, ours.text)
        if true.type == "scale":
            assert ours.options == true.options
        elif true.type in ("choice", "multi", "rank"):
            assert sorted(ours.options) == sorted(true.options)
    assert simkit.Questionnaire.read(inferred.save("survey.yaml")) == inferred
    runs = (simkit.evaluate(human, panel, questionnaire=q) for q in (None, "survey.yaml"))
    pd.testing.assert_frame_equal(*(run.table("by_question") for run in runs))


@pytest.mark.slow
def test_a_faithful_panel_is_seldom_blamed():
    standings = [
        simkit.evaluate(*study(seed, 6, 150)[1:3]).table("ranking")["standing"].item()
        for seed in range(100)
    ]
    assert sum(standing != "no fault" for standing in standings) <= 6


@pytest.mark.slow
def test_one_ruined_question_among_sixty_is_named():
    named = 0
    for seed in range(20):
        _, human, panel, ruined = study(seed, 60, 150, ruin=True)
        run = simkit.evaluate(human, panel)
        rows = run.table("by_question").query("metric == 'distance' and finding == 'differs'")
        worst = "".join(rows.nlargest(1, "estimate")["question"])
        is_ruined = worst.startswith(ruined.text) or worst.split("_")[0] == ruined.name
        named += is_ruined and worst in run.overview.answer
    assert named >= 19
