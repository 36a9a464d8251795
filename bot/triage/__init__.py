"""`paretobot triage`: the task for an open PR, what may be done to it unattended, and doing it."""
