"""Readiness in words and figures, in the terminal and as a page."""
