"""How many calls an agent gets at once, and when each may start."""
