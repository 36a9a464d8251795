"""Statistical methods that know nothing of pull requests."""
