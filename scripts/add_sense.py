"""Adds the measure of sense to a stored thread run that withheld its text. It calls no predictor.

Usage: simkit fetch reddit && python scripts/add_sense.py outputs/reference/threads
Then run scripts/rescore_reference.py on the folder, for its report.
"""

import sys

import numpy as np
import pandas as pd

import simkit
from simkit.core import earlier, pipeline
from simkit.core.estimators import REAL
from simkit.core.params import read_params
from simkit.core.plan import Plan
from simkit.io.threads import Thread, Traits
from simkit.io.threads.records import WITHHELD
from simkit.seeds import derive_seed
from simkit.studies.threads.metrics import Instruments, score_threads
from simkit.studies.threads.metrics.catalogue import SENSE
from simkit.studies.threads.metrics.formulas import length_cv
from simkit.studies.threads.predictors import shuffled
from simkit.studies.threads.study import ThreadStudy
from simkit.studies.threads.terms import CONTROL


def unlabelled(thread: Thread) -> Thread:
    """With empty traits, which the control needs but does not read."""
    blank = {"traits": Traits(words=0)}
    comments = [c.model_copy(update=blank) if c.readable else c for c in thread.comments]
    return thread.replace(comments=comments)


def main(folder: str) -> None:
    stored = simkit.load_run(folder)
    given = stored.manifest["parameters"] | {"output_dir": folder}
    study = ThreadStudy(read_params(ThreadStudy, given, {}))
    plan = Plan(study, stored=stored)
    scored, examples = (
        pipeline.stored_measurements(study, stored),
        [*map(unlabelled, plan.examples)],
    )
    known = scored.scores.query("metric == 'length_cv'").set_index(["case", "predictor", "seed"])

    threads = {(case, REAL, 0): real.thread for case, real in plan.cases.items()}
    for trial in (t for t in stored.trials(study.Stored, study) if not t.error):
        key, thread = (trial.case, trial.predictor, trial.seed), trial.prediction
        if trial.predictor == CONTROL:  # all its text is withheld, and its seed draws that again
            rng = np.random.default_rng(derive_seed(study.params.seed, trial.case, trial.seed))
            comments = shuffled(plan.cases[trial.case].post, simkit.Context(None, rng, examples))
            thread = study.accept(comments, trial.case)
            if not np.isclose(length_cv([c.text for c in comments]), known.at[key, "value"]):
                sys.exit(f"{trial.case}: the control is not the one that was stored.")
        threads[key] = thread

    instruments = Instruments(metrics=[SENSE])
    wide = score_threads(threads.values(), instruments)[instruments.metrics]
    wide.index = pd.MultiIndex.from_tuples(threads, names=known.index.names)
    rows = wide.reset_index().melt(known.index.names, var_name="metric")
    rows = rows.assign(status="ok", instrument=instruments.name_for("coherence"), excluded=False)
    others = scored.scores[~scored.scores["metric"].isin(instruments.metrics)]
    scored.tables["scores"] = pd.concat([others, rows], ignore_index=True)

    described = scored.facts["instruments"]
    described["metrics"] = list(dict.fromkeys([*described["metrics"], *instruments.metrics]))
    described["models"] |= instruments.describe()["models"]
    kept = {*(metric.name for metric in scored.metrics), *instruments.metrics}
    scored.metrics = [metric for metric in study.metrics if metric.name in kept]
    hidden = pd.Series(
        [key[1] for key, t in threads.items() for c in t.comments if c.text == WITHHELD]
    )
    counts = ", ".join(f"{count} of {name}" for name, count in hidden.value_counts().items())
    text = f"Sense was measured on the stored text, without the withheld comments: {counts}."
    replaced = ("text_withheld", earlier.NO_SENSE.code)
    scored.checks = [check for check in scored.checks if check.code not in replaced]
    scored.checks.append(simkit.Check("text_withheld", "note", text))
    run = pipeline.finish(study, scored, simkit.Run)
    run.save(folder)
    print(text, run.table("auc").round(3).to_string(), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1])
