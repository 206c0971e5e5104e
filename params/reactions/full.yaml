# Every case on the recommended model. Run `ollama pull qwen2.5:7b` first.
model: ollama/qwen2.5:7b
predictors: [dumb, base_rate, single_llm, mini_swarm, swarm_x]
baseline: single_llm
primary: [swarm_x, support_rho]
cases: cases
n_cases: null
runs: 5
seed: 0
agents: 16
rounds: 2
