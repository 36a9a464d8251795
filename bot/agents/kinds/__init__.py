"""The kinds of agent that are code: built in, a command, a Python function or a service."""
