# For `simkit live`. Most new stories draw no comments, so their points lead.
model: auto
predictors: [dumb, single_llm, mini_swarm, swarm_x]
baseline: single_llm
primary: [swarm_x, magnitude_rho]
n_cases: 30
runs: 1
