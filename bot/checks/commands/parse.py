"""Reads a `/paretobot` command out of a comment, for the Action and the bot alike."""

import re
from datetime import datetime
from typing import Final

from msgspec import Struct

from bot.github.types import Comment, Issue

# `/paretobot`, then perhaps a command's name, then the rest of that line as its argument.
_COMMAND: Final = re.compile(r"^ {0,3}/paretobot(?:[ \t]+(\S+)[ \t]*([^\r\n]*))?(?:\s|$)", re.IGNORECASE | re.MULTILINE)
# A command in a code block or in a hidden comment is only being shown, or not even that.
_NOT_SAID: Final = re.compile(r"(```|~~~).*?(?:\1|\Z)|<!--.*?(?:-->|\Z)", re.DOTALL)
_MAX_NAME_LENGTH: Final = 40
_MAX_ARGUMENT_LENGTH: Final = 500


class SlashCommand(Struct):
    """One command, as `login` wrote it on PR `number`. Their permission has not been checked yet."""

    number: int
    comment_id: int
    login: str
    written_at: datetime
    name: str
    argument: str


def parse_command(number: int, comment: Comment) -> SlashCommand | None:
    """Return the first command that starts a line of a person's comment on this PR, if any."""
    if comment.created_at is None or comment.user is None or comment.user.type == "Bot":
        return None
    match = _COMMAND.search(_NOT_SAID.sub("…", (comment.body or "").lstrip()))
    if match is None:
        return None
    name, argument = match.groups(default="")
    return SlashCommand(
        number=number,
        comment_id=comment.id,
        login=comment.user.login,
        written_at=comment.created_at,
        name=name.lower()[:_MAX_NAME_LENGTH] or "help",
        argument=argument.strip()[:_MAX_ARGUMENT_LENGTH],
    )


def command_of_event(action: str, issue: Issue | None, comment: Comment | None) -> SlashCommand | None:
    """Return the command in an `issue_comment` event. Only a new comment on a pull request can hold one."""
    if action != "created" or issue is None or issue.pull_request is None or comment is None:
        return None
    return parse_command(issue.number, comment)
