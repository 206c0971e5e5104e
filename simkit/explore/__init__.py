"""What works on finished runs: the explorer, the leaderboard and the power notebook."""

from simkit.explore.leaderboard import LeaderboardParams, entries_of
from simkit.explore.params import ExploreParams, PowerParams
