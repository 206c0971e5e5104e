"""How much of its skill `single_llm` keeps on polls when answers are sampled.

    python benchmarks/sampled_skill.py [ITEMS]

Both sides are the default model on the same test statements. One has its log-probabilities hidden.
"""

import sys

import simkit
from simkit.studies.polls.predictors import single_llm


def sampled(question, context):
    context.model.use_logprobs = False
    return single_llm(question, context)


if __name__ == "__main__":
    listed = ["single_llm", simkit.predictor(sampled)]
    count = int(sys.argv[1]) if sys.argv[1:] else 80
    run = simkit.run("polls", predictors=listed, primary=["sampled", "rho"], n_cases=count, n_dev=1)
    print(run.summary.query("metric == 'rho'"), run.verdict, run.costs.T, sep="\n")
