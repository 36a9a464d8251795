"""Whether an action can be automated, and from which confidence."""
