"""Widgets, the leaderboard and planning: what works on finished runs."""
