# Both real engines against one model, asked once and asked on OASIS's token budget.
# It needs `simkit engines install oasis` and MIROFISH_URL: see docs/engines.md.
model: ollama/qwen2.5:7b
predictors:
  - base_rate
  - single_llm
  - {use: single_llm_repeated, match: oasis}
  - oasis
  - mirofish
  - mirofish_report
baseline: single_llm
primary: [oasis, support_rho]
cases: cases
n_cases: 30
runs: 1
seed: 0
agents: 8
rounds: 1
context_tokens: 16384  # an OASIS agent rereads the whole thread, and all its earlier turns
