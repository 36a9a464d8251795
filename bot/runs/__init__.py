"""Runs an agent on a benchmark, and scores its answers."""
