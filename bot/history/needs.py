"""Which PRs' comments can change a truth or an author's record. The live reader fetches only those."""

from bot.history.acts import Window
from bot.history.conventions import Conventions
from bot.history.endings import find_endings
from bot.history.timeline import Pull


def ending_needs_comments(pull: Pull, conventions: Conventions) -> bool:
    """A comment can mark a close as a landing, or be the command for a bot's close."""
    return any(ending.close.actor is not None for ending in find_endings(pull, conventions))


def truth_needs_comments(pull: Pull, window: Window, conventions: Conventions) -> bool:
    """Besides explaining a close, a comment can be the command for what a bot did in the window."""
    for event in pull.events:
        is_automatic = event.actor is not None and not conventions.is_person(event.actor)
        if event.kind in ("labeled", "drafted") and event.at in window and is_automatic:
            return True
    return ending_needs_comments(pull, conventions)
