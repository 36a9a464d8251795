"""The leaderboard and the trend."""
