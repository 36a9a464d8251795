"""Posting to an HTTP endpoint, and reading its refusals."""
