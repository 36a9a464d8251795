"""Finds the agent's own files, which it sees as they are today. All others stay as they were at the task's instant."""
