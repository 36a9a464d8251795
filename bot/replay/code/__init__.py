"""The repository's code as a session may see it: through the API, through git, and in the agent's folder."""
