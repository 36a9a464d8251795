"""Git repositories on this machine: fetching commits into one, and reading code from one."""
