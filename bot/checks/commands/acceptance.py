"""A maintainer's decision to merge a commit in spite of its faults."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Protocol

from msgspec import Struct

from bot.checks.commands.parse import SlashCommand, parse_command
from bot.checks.target import Target, pulls_in_group
from bot.errors import ForbiddenError, NotFoundError
from bot.formats.comparison import Fault
from bot.github.comments import CommentThread
from bot.github.repository import Repository
from bot.github.types import Comment


class Acceptance(Struct):
    """`covers` holds the faults that were accepted, under each agent's slug."""

    login: str
    reason: str
    covers: dict[str, list[Fault]]


class Acceptances(Protocol):
    """Where one repository's acceptances are kept."""

    def find(self, number: int, head_sha: str) -> Acceptance | None:
        """Return the latest acceptance of this head commit of this PR."""

    def has_recorded(self, number: int, comment_id: int) -> bool:
        """Say whether this comment has been obeyed already."""

    def record(self, number: int, head_sha: str, comment_id: int, acceptance: Acceptance) -> None: ...


def accept_command(repo: Repository, number: int, head_sha: str, comment: Comment) -> SlashCommand | None:
    """Return the comment's `/paretobot accept`, if a writer gave it after a run on that head had begun."""
    command = parse_command(number, comment)
    if command is None or command.name != "accept" or not command.argument:
        return None
    if not any(run.created_at and run.created_at <= command.written_at for run in repo.runs(head_sha)):
        return None
    return command if repo.can_write(command.login) else None


def is_accepted_by_comment(repo: Repository, number: int, head_sha: str) -> bool:
    """Go by the maintainer's own comment, as the bot keeps its acceptances where a workflow cannot see them."""
    return any(accept_command(repo, number, head_sha, one) for one in CommentThread(repo, number).comments())


def find_accepted_merge(repo: Repository, commits: Iterable[str]) -> int | None:
    """Return the number of an accepted PR that one of these commits merged."""
    for sha in commits:
        if (pull := repo.pull_merged_as(sha)) and is_accepted_by_comment(repo, pull.number, pull.head.sha):
            return pull.number
    return None


def acceptances_for(repo: Repository, acceptances: Acceptances, target: Target) -> list[Acceptance]:
    """Return the acceptance of a PR's head, or those of all the PRs that a merge group holds."""
    heads: Iterable[tuple[int, str]] = []
    if target.is_group:
        with suppress(ForbiddenError, NotFoundError):  # If its PRs cannot be read, the group's faults stand.
            heads = [(pull.number, pull.head.sha) for pull in pulls_in_group(repo, target)]
    elif target.number is not None:
        heads = [(target.number, target.head_sha)]
    found = (acceptances.find(number, head_sha) for number, head_sha in heads)
    return [acceptance for acceptance in found if acceptance]
