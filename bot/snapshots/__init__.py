"""Makes a benchmark from a repository's history."""
