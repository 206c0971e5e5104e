# Writes outputs/reference/reactions-oasis. It needs `simkit engines install oasis`.
model: hf/HuggingFaceTB/SmolLM2-1.7B-Instruct
precision: bfloat16
predictors:
  - base_rate
  - single_llm
  - {use: oasis, comment_first: true}  # left to choose, this model's agents may only vote
baseline: single_llm
primary: [oasis, support_rho]
cases: cases
n_cases: 32
runs: 1
seed: 0
agents: 3
rounds: 0
concurrency: 6  # each OASIS process takes about 0.5 GB
short_objections: true
control_cases: 0
output_dir: outputs/reference/reactions-oasis
