"""What the Action does for each kind of event."""
