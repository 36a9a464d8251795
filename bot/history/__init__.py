"""Timelines in, tasks and truth out, whichever source the timelines came from."""
