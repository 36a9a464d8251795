"""An agent that is a workflow file, which `act` runs."""
