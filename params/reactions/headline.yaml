# Writes outputs/reference/reactions-headline. It needs `simkit fetch reddit hackernews`.
model: hf/HuggingFaceTB/SmolLM2-360M-Instruct
precision: bfloat16
predictors:
  - dumb
  - base_rate
  - single_llm
  - mini_swarm
  - swarm_x
  - {use: single_llm_repeated, match: swarm_x}
baseline: single_llm
primary: [swarm_x, support_rho]
cases: cases
n_cases: 60
runs: 1
seed: 0
agents: 4
rounds: 1
short_objections: true
control_cases: 10
output_dir: outputs/reference/reactions-headline
