"""Lists of PRs from REST. They hold no timelines, but their pages have numbers, so many can be read at once."""

from datetime import UTC, datetime

from msgspec import Struct

from bot.github.parallel import Parallel
from bot.github.types import User


class _PullPart(Struct):
    merged_at: datetime | None = None


class Outline(Struct):
    """In a list of issues, only the PRs have `pull_request`."""

    node_id: str
    number: int
    title: str
    created_at: datetime
    user: User | None = None
    author_association: str = ""
    pull_request: _PullPart | None = None

    @property
    def merged_at(self) -> datetime | None:
        return self.pull_request.merged_at if self.pull_request else None


def timestamp(at: datetime) -> str:
    return at.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def newest_open_pulls(github: Parallel, repo: str, most_pages: int) -> list[Outline]:
    return github.pages(f"/repos/{repo}/pulls", Outline, most_pages, state="open", sort="created", direction="desc")


def _pulls_among_issues(github: Parallel, repo: str, most_pages: int | None, **filters: str) -> list[Outline]:
    """Only the list of issues has these filters. Unlike a search, it has no index that lags, and no cap of 1,000."""
    listed = github.pages(f"/repos/{repo}/issues", Outline, most_pages, state="all", direction="asc", **filters)
    return [outline for outline in listed if outline.pull_request is not None]


def pulls_by(github: Parallel, repo: str, login: str) -> list[Outline]:
    return _pulls_among_issues(github, repo, None, creator=login)


def pulls_updated_since(github: Parallel, repo: str, since: datetime, most_pages: int) -> list[Outline]:
    """The oldest come first."""
    return _pulls_among_issues(github, repo, most_pages, since=timestamp(since))
