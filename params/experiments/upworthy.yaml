# A random 200 of the original headline tests, sized for two cores. Run `simkit fetch upworthy` first.
model: gguf/HuggingFaceTB/SmolLM2-360M-Instruct
predictors: [chance, text_regression, single_llm, mini_swarm]
baseline: single_llm
primary: [mini_swarm, pair_accuracy]
cases: upworthy
context: Readers of a viral news site saw this headline
outcome: a click
n_cases: 200
agents: 2
withhold_real_text: true
