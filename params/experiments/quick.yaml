# The 40 headline tests that ship with simkit. It needs no download but the model.
model: auto
predictors: [chance, text_regression, single_llm, mini_swarm]
baseline: single_llm
primary: [mini_swarm, pair_accuracy]
agents: 2
