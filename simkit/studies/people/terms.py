"""What reports call the people study's predictors."""

from simkit.report.glossary import Term

TERMS = {
    "marginal": Term("marginal guess", "Gives everyone the same answer, from other people's."),
    "regression": Term(
        "profile regression", "Fits other people's answers on their profiles, with no LLM."
    ),
    "no_persona": Term("no-persona LLM", "Asks a language model the question, with no profile."),
    "roleplay": Term("roleplay LLM", "Asks a language model to answer as the person."),
    "roleplay_reasoned": Term(
        "reasoning roleplay LLM", "Roleplay that first thinks for as long as the world model does."
    ),
    "world_model": Term(
        "world model",
        "Infers the person's beliefs, emotions and goals, updates them, and decides from them. "
        "It is simkit's own implementation of the idea, and no vendor's product.",
    ),
    "published_twin": Term("published digital twin", "The answers that the study's twins gave."),
    **{
        f"without_{part}": Term(f"without {part}", f"An ablation: the world model with no {part}.")
        for part in ("beliefs", "emotions", "goals", "update")
    },
}
