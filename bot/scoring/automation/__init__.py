"""What `[automate]` makes of an agent's answers, and which PRs can show whether that is right."""
