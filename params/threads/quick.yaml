# Runs on a fresh clone, from the cases' own stimuli. At this size it can convict, not acquit.
model: auto-small
predictors: [flat, agents, prompted, planned, shuffled]
cases: cases
n_cases: 30
comments: 8
seed: 0
# The real scores that ship with the project have no Detoxify columns. Once
# `simkit fetch reddit hackernews` has the text, `-p leave_out '[]'` measures toxicity too.
leave_out: [detoxify]
