# The run in outputs/reference/people. Needs SIMKIT_DATA.
model: hf/HuggingFaceTB/SmolLM2-360M-Instruct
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
tasks: [social_insure, thornton_hiv, anes96, twin_green_power, gss_death_penalty]
n_cases: 100
runs: 1
seed: 0
ablations: [beliefs, emotions, goals, update]
ablation_cases: 10
show_people: [social_insure, thornton_hiv, anes96]  # the surveys' rows are not ours to pass on
output_dir: outputs/reference/people
