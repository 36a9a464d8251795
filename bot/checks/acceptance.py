"""A maintainer's decision to merge a commit in spite of its faults."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Protocol

from msgspec import Struct

from bot.checks.target import Target, pulls_in_group
from bot.errors import ForbiddenError, NotFoundError
from bot.formats.comparison import Fault
from bot.github.repository import Repository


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
