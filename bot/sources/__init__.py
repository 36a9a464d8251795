"""Where a repository's history comes from: an archive, GitHub, or a synthetic one for the demo."""
