# Writes outputs/reference/polls: every test statement and every predictor.
model: gguf/HuggingFaceTB/SmolLM2-1.7B-Instruct
predictors: [uniform, base_rate, text_regression, single_llm, stated_shares, mini_swarm]
baseline: single_llm
primary: [mini_swarm, distance]
cases: cases/polls/polis.csv
n_cases: null
n_dev: 20
agents: 4
reword_cases: 0
output_dir: outputs/reference/polls
