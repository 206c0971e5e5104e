"""What reports call the poll study's predictors."""

from simkit.report.glossary import Term

TERMS = {
    "uniform": Term("uniform guess", "Gives every option the same share."),
    "base_rate": Term("base rate", "Gives every item the mean shares of the development items."),
    "text_regression": Term(
        "text regression", "Learns shares from the words of the development items, with no LLM."
    ),
    "single_llm": Term(
        "single LLM", "Asks a language model once, and reads its probability of each option."
    ),
    "stated_shares": Term("stated-shares LLM", "Asks a language model to state the percentages."),
    "mini_swarm": Term(
        "persona panel",
        "Asks the model as each of several personas (synthetic respondents), and averages them.",
    ),
}
