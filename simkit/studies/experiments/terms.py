"""What reports call the experiments study's predictors."""

from simkit.report.glossary import Term

TERMS = {
    "chance": Term("chance guess", "Calls every arm equal."),
    "text_regression": Term(
        "text regression", "Learns from the words and results of other experiments, with no LLM."
    ),
    "single_llm": Term("single LLM", "Asks a language model whether each arm would work."),
    "mini_swarm": Term(
        "persona panel",
        "Asks the model, as each of several personas, whether each arm would work on them.",
    ),
}
