"""Reads from GitHub only the part of a history that one PR's task depends on."""

from datetime import datetime
from typing import Final

from bot.errors import InputError
from bot.github.history.outlines import Outline, newest_open_pulls, pulls_by, pulls_updated_since
from bot.github.history.pulls import ItemReader
from bot.github.parallel import PAGE_SIZE, Parallel
from bot.history.instant import numbers_closed_by
from bot.history.rewind import body_at
from bot.history.similar import MOST_SEARCHED
from bot.history.timeline import Account, Issue, Pull, account

# The extra page makes up for the PRs that were opened after the instant.
_OPEN_PAGES: Final = MOST_SEARCHED // PAGE_SIZE + 1
# These two limits keep a very old PR, or a body full of numbers, from using up the token's requests.
_UPDATED_PAGES: Final = 10
_MOST_ISSUES_ASKED: Final = 20
_PULLS_A_REQUEST: Final = 50


def read_pull(github: Parallel, repo: str, number: int) -> tuple[Pull, Account | None]:
    """Return a PR with all its parts, and its author's account unless that is deleted."""
    fetched = ItemReader(github.graphql, repo, "PullRequest").read_by_number(number)
    if fetched is None:
        raise InputError(f"{repo} has no PR {number}. Check the number, and that it is not an issue's.")
    pull = fetched.with_parts(fetched.parts)
    assert isinstance(pull, Pull)
    return pull, Account(pull.author, fetched.parts["listing"].joined.get(pull.author)) if pull.author else None


def _outlined(outline: Outline) -> Pull:
    author = account(outline.user.login, outline.user.type) if outline.user else None
    return Pull(outline.number, outline.created_at, author, outline.title, merged_at=outline.merged_at)


class Surroundings:
    """What stood around a PR at its instant. All of it is asked for at once, when this is made."""

    def __init__(self, github: Parallel, repo: str, pull: Pull, at: datetime) -> None:
        assert pull.author is not None
        self._github, self._repo, self._pull, self._at = github, repo, pull, at
        self._open = github.pool.submit(newest_open_pulls, github, repo, _OPEN_PAGES)
        self._updated = github.pool.submit(pulls_updated_since, github, repo, at, _UPDATED_PAGES)
        self._authored = github.pool.submit(pulls_by, github, repo, pull.author)
        reader, linked = ItemReader(github.graphql, repo, "Issue"), numbers_closed_by(body_at(pull, at), repo)
        self._issues = [github.pool.submit(reader.read_by_number, number) for number in linked[:_MOST_ISSUES_ASKED]]

    def associations(self) -> set[str]:
        """Return the author's ties to the repository today, such as MEMBER."""
        return {outline.author_association for outline in self._authored.result()}

    def issues(self) -> list[Issue]:
        """Return the issues that the PR's body said it closes."""
        return [fetched.with_parts(fetched.parts) for one in self._issues if (fetched := one.result())]

    def pulls(self, known_until: datetime) -> list[Pull]:
        """Return the PR, its author's earlier ones, and the newest that were open.

        An outline does for an open PR that has not changed since the instant. It also does for one that was merged
        before `known_until`, up to which the caller knows who the maintainers were. The others are read in full.
        """
        authored, settled_before = self._authored.result(), min(self._at, known_until)
        unsettled = [one for one in authored if one.merged_at is None or one.merged_at >= settled_before]
        wanted = [one for one in (*unsettled, *self._updated.result()) if one.number != self._pull.number]
        ids = sorted({one.node_id for one in wanted if one.created_at <= self._at})
        batches = [ids[start : start + _PULLS_A_REQUEST] for start in range(0, len(ids), _PULLS_A_REQUEST)]
        reader = ItemReader(self._github.graphql, self._repo, "PullRequest")
        whole = [pull for batch in self._github.pool.map(reader.read_with_comments, batches) for pull in batch]
        outlined = map(_outlined, (*self._open.result(), *authored))
        return list({pull.number: pull for pull in (*outlined, *whole, self._pull)}.values())
