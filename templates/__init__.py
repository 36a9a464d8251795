"""Jinja templates, installed as `bot.templates`."""
