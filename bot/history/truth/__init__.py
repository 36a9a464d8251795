"""What maintainers' acts on a PR come to."""
