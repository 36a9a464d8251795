"""Runs an agent that calls GitHub itself against GitHub as it stood at each task's instant."""
