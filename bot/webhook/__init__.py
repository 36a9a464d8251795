"""The GitHub App: deliveries in, pipeline called, checks set."""
