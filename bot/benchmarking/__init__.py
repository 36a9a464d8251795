"""Making a benchmark, running an agent on it, and scoring its answers."""
