"""What works on finished runs: the explorer, the leaderboard, the audit and sample sizes."""

from simkit.explore.leaderboard import LeaderboardParams, entries_of
from simkit.explore.params import AuditParams, ExploreParams, PowerParams
