# Every statement and predictor on the recommended model. Run `ollama pull qwen2.5:7b` first.
model: ollama/qwen2.5:7b
predictors: [uniform, base_rate, text_regression, single_llm, stated_shares, mini_swarm]
baseline: single_llm
primary: [mini_swarm, distance]
cases: cases/polls/polis.csv
n_cases: null
n_dev: null
agents: 16
balanced: true
