"""Where a commit's answers come from: the agent, its proposals, or earlier runs."""
