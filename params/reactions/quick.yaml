# The study at its smallest sound size. `make study` runs this.
model: auto-small
predictors: [dumb, base_rate, single_llm, mini_swarm, swarm_x]
baseline: single_llm
primary: [swarm_x, support_rho]
cases: cases
n_cases: 30
runs: 1
seed: 0
agents: 4
rounds: 1
short_objections: true
