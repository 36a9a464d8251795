"""`eval`'s tries, and looking up one PR."""
