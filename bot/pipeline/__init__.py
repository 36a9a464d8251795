"""The steps that the CLI, the Action and the bot share."""
