# A first verdict within seven minutes, on the items that finish. `make verdict` runs this.
# `brief` is a wording that saves time on a CPU. docs/performance.md says what it changes.
model: auto
predictors: [uniform, base_rate, text_regression, single_llm, {use: mini_swarm, brief: true}]
baseline: single_llm
primary: [mini_swarm, distance]
cases: cases/polls/polis.csv
n_cases: 100
n_dev: 20
agents: 4
minutes: 7
