"""Proposals files, in each form that users write."""
