"""What a bot does on a person's command, such as `/hold` or `@rustbot author`, is that person's act."""

import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Final

from bot.history.timeline import Comment, Event, Pull, account_key
from bot.history.truth.conventions import Conventions, label_key

COMMAND_DELAY: Final = timedelta(minutes=10)
_COMMANDS_FOR: Final = {"closed": ("close",), "reopened": ("reopen",), "drafted": ("draft", "wip")}
_UNDOING_WORDS: Final = frozenset({"cancel", "remove", "unhold", "unlabel"})
_FILLER_WORDS: Final = frozenset({"label", "labels", "modify", "add", "please", "the", "this", "not"})
_SHORTEST_WORD: Final = 2


def _commands(comment: Comment, bot: str, conventions: Conventions) -> Iterator[tuple[str, set[str]]]:
    """Yield each line of the comment that commands this bot, with its words."""
    prefixes = ("/", f"@{account_key(bot)} ", *(prefix.lower() for prefix in conventions.config.command_prefixes))
    for line in comment.text.splitlines():
        for prefix in prefixes:
            if prefix and line.strip().lower().startswith(prefix):
                words = set(re.findall(r"[^\W_]+", label_key(line.strip()[len(prefix) :])))
                if words.isdisjoint(_UNDOING_WORDS):
                    yield line.strip(), words - _FILLER_WORDS


def _asks_for(words: set[str], event: Event) -> bool:
    """A command must name the act, or the size label that follows a `/retest` would count as a person's."""
    if event.kind != "labeled":
        return not words.isdisjoint(_COMMANDS_FOR.get(event.kind, ()))
    label_words = re.findall(r"[^\W_]+", label_key(event.label))
    past_tenses = {word + ending for word in words for ending in ("", "d", "ed")}  # `/approve` gives `approved`.
    return any(len(word) >= _SHORTEST_WORD and word in past_tenses for word in label_words)


def command_behind(pull: Pull, event: Event, conventions: Conventions) -> Comment | None:
    """Return the command on which a bot did this, with only its own line as its text."""
    if event.actor is None or conventions.is_person(event.actor):
        return None
    # A command can stand in the PR's description too. Only today's text is known, so it cannot explain a close,
    # which enters the author's record and so the tasks.
    description = [Comment(pull.created_at, pull.author, pull.body or "")] if event.kind == "labeled" else []
    for comment in reversed([*description, *pull.comments]):
        is_just_before = timedelta(0) <= event.at - comment.at <= COMMAND_DELAY
        if is_just_before and comment.author not in (None, event.actor):
            for line, words in _commands(comment, event.actor, conventions):
                if _asks_for(words, event):
                    return Comment(comment.at, comment.author, line)
    return None


def account_behind(pull: Pull, event: Event, conventions: Conventions) -> str | None:
    """Return whose act this was: that of whoever gave the command for it, or else the actor's own."""
    command = command_behind(pull, event, conventions)
    return command.author if command else event.actor
