# Does more simulation help? Each swarm and engine listed is also run at every size in `sweep`.
model: ollama/qwen2.5:7b
predictors: [base_rate, single_llm, swarm_x, oasis]
baseline: single_llm
primary: ["oasis (agents 16, rounds 2)", support_rho]
cases: cases
n_cases: 30
runs: 1
seed: 0
agents: 4
rounds: 0
sweep: {agents: [4, 16], rounds: [0, 2]}
context_tokens: 32768
