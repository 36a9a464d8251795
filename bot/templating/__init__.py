"""Running Jinja templates, the built-in ones and those that users write."""
