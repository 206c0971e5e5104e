# Writes outputs/reference/threads. It needs `simkit fetch reddit`.
model: hf/HuggingFaceTB/SmolLM2-360M-Instruct
predictors:
  - prompted
  - {use: planned, name: briefed}  # `planned` as it is by default
  - {use: planned, examples: 5, candidates: 4, model: hf/HuggingFaceTB/SmolLM2-360M}
  - shuffled
cases: reddit
split: test
n_cases: 60
comments: 12
seed: 0
withhold_real_text: true
output_dir: outputs/reference/threads
