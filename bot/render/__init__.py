"""Comments, terminal output and pages."""
