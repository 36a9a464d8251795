"""Ways to call a user's agent. Nothing here can import truth."""
