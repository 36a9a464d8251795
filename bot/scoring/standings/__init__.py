"""Many agents, runs or groups of PRs side by side."""
