"""What reports call the reaction study's predictors, and what its metrics ask of them."""

from simkit.report.glossary import Term

TERMS = {
    "dumb": Term("dumb guess", "Always says mixed, with no objections and a middling response."),
    "base_rate": Term("base rate", "Gives every post what is usual among the development cases."),
    "text_regression": Term(
        "text regression", "Learns from the words and topics of the development cases, with no LLM."
    ),
    "single_llm": Term("single LLM", "Asks a language model directly how the audience will react."),
    "single_llm_repeated": Term(
        "repeated LLM", "The single LLM, sampled and averaged until it has spent a swarm's tokens."
    ),
    "mini_swarm": Term("persona panel", "LLM personas each comment on the post, alone."),
    "swarm_x": Term("discussing swarm", "LLM personas comment, read each other, and reply."),
    "oasis": Term("OASIS swarm", "LLM personas discuss the post in the OASIS social simulator."),
    "mirofish": Term("MiroFish swarm", "The comments of a social simulation in MiroFish."),
    "mirofish_report": Term("MiroFish report", "The forecast in MiroFish's own report."),
    "real_crowd": Term(
        "real crowd",
        "The positive control: real comments, read as simulated ones are. It is what a perfect "
        "simulation would score.",
    ),
}
# By the field of a prediction that a metric scores.
TASKS = {
    "sentiment": "predicting how an audience feels about a post",
    "objections": "predicting an audience's objections to a post",
    "support": "predicting which posts win support",
    "magnitude": "predicting which posts get a big response",
    "polarization": "predicting which posts divide their audience",
}
