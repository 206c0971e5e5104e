# The three tasks whose tables come in packages, so that it runs on a fresh clone.
model: auto-small
predictors:
  - marginal
  - regression
  - no_persona
  - roleplay
  - roleplay_reasoned
  - {use: world_model, state_words: 10}  # short states, for a CPU
  - calibrated_roleplay
  - calibrated_world_model
baseline: roleplay
primary: [world_model, brier]
tasks: [social_insure, thornton_hiv, anes96]
n_cases: 40
runs: 1
seed: 0
ablations: [beliefs, emotions, goals, update]
ablation_cases: 10
