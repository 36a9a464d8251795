"""GitHub's REST API, as a view of a session."""
