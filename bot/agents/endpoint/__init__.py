"""Calling an HTTP endpoint at the pace that it bears."""
