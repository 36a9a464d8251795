"""Reading a repository's PRs and issues, with their timelines."""
