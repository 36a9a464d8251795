"""What GitHub gives a workflow run besides its API: an OIDC token, artifacts and a cache. All of it is made up here."""
