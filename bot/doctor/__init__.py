"""`paretobot doctor`: checks a set-up without changing it, and says what to fix."""
