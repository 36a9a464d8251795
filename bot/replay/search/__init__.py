"""Lists and searches of PRs and issues, at any instant, from one index."""
