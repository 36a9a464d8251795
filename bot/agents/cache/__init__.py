"""Keeps answers, and knows when they no longer hold."""
