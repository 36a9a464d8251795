"""The agent that is a prompt and a model."""
