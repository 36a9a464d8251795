"""The full report of an outcome, as a page."""
