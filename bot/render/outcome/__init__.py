"""One outcome as a view, for the comment, the terminal and the report."""
