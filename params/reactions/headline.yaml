# Every case, at a size that two cores can finish in a few hours. Name another model with `-p model`.
model: hf/HuggingFaceTB/SmolLM2-360M-Instruct
predictors: [dumb, base_rate, text_regression, single_llm, mini_swarm]
baseline: single_llm
primary: [mini_swarm, support_rho]
cases: cases
n_cases: null
runs: 3
seed: 0
agents: 8
