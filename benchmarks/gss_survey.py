"""A real model answers six GSS questions as real respondents, and `evaluate` judges it.

simkit fetch people-gss
python benchmarks/gss_survey.py [PEOPLE] [MODEL]
"""

import sys
import time

import pandas as pd

import simkit
from simkit.io.datasets import locate_table

PROFILE = ["age", "sex", "race", "degree", "relig", "polviews", "partyid"]
QUESTIONS = [
    {"id": name, "type": "scale" if options[2:] else "choice", "text": text, "options": options}
    for name, text, options in [
        ("cappun", "What is your view of the death penalty for murder?", ["Favor", "Oppose"]),
        ("grass", "What should using cannabis be?", ["Legal", "Not Legal"]),
        ("gunlaw", "What is your view of police permits for buying guns?", ["Favor", "Oppose"]),
        ("abany", "Should abortion be legal whatever the reason?", ["Yes", "No"]),
        ("postlife", "Do you think that life goes on after death?", ["Yes", "No"]),
        ("happy", "How happy are you?", ["Not Too Happy", "Pretty Happy", "Very Happy"]),
    ]
]


def main(people: str = "100", model: str = "hf/HuggingFaceTB/SmolLM2-135M-Instruct") -> None:
    human = pd.read_csv(locate_table("people-gss"), keep_default_na=False, na_values=[""])
    human = human.dropna(subset=[q["id"] for q in QUESTIONS]).sample(int(people), random_state=0)
    terms, start = {"id": "person", "profile": PROFILE}, time.monotonic()
    answers = simkit.survey(QUESTIONS, human, model=model, output_dir="outputs/survey/gss", **terms)
    print(f"{time.monotonic() - start:.0f} seconds. Blanks: {answers.attrs['blanks']}")
    run = simkit.evaluate(human, answers, questionnaire=QUESTIONS, groups=["sex"], **terms)
    print(run.verdict, run.summary.round(3).to_string(), run.table("decision_counts"), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
