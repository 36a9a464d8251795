"""Reads a repository's history from GitHub: every PR and issue in outline, and their other parts on request.

Requests are sent one at a time. GitHub allows its GraphQL API 60 seconds of computing a minute, and advises to
estimate that by the time that replies take. So one request at a time is as fast as a long read may go.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime
from math import ceil
from pathlib import Path
from typing import Final
from urllib.parse import quote, urlsplit

from msgspec.structs import replace

from bot.github.client import Client
from bot.github.history.graphql import ForbiddenError, GraphQL
from bot.github.history.nodes import Fetched
from bot.github.history.pulls import ItemReader, in_batches, read_repository
from bot.github.history.queries import NodeType, Part
from bot.history.timeline import Account, History, Issue, Pull
from bot.sources.listing import Listing
from bot.storage.cache import open_cache

# The number changes whenever cached items change shape.
_CACHE_FOLDER: Final = "history-6"
# These are the costs in `benchmarks/first_snapshot.py`. The newest PRs become tasks, so more is read of them.
_SECONDS_A_PULL: Final = 0.08
_NEWEST_PULLS: Final = 600
_EXTRA_SECONDS_A_NEW_PULL: Final = 0.4
_PROGRESS_TITLES: Final[dict[Part, str]] = {
    "listing": "Reading incomplete items again",
    "events": "Reading events",
    "details": "Reading edits and commits",
    "comments": "Reading comments",
    "reviews": "Reading reviews",
}

_OnProgress = Callable[[str, int, int], None]


class LiveHistory:
    """One repository's PRs and issues: all of them, or the newest `most` of each.

    The history holds only the parts that this run has asked for, so what else is cached cannot change it.
    `gaps` says, by number, why an item could not be read in full, and `review_gaps` why a PR's reviews could not, on
    which no truth depends. Neither is cached, so the next run asks again, perhaps with a better token.
    """

    def __init__(
        self, stack: ExitStack, client: Client, repo: str, cache_dir: Path, most: int | None, on_progress: _OnProgress
    ) -> None:
        self._graphql = GraphQL(client)
        self._on_progress = on_progress
        self._repository = read_repository(self._graphql, repo)
        assert self._graphql.first_reply_at is not None
        self._captured_at = self._graphql.first_reply_at
        name = quote(f"{urlsplit(client.graphql_url).netloc.lower()}/{self._repository.id}", safe="")

        def listing(kind: NodeType, noun: str) -> Listing:
            def report(verb: str, done: int, total: int) -> None:
                self._report(f"{verb} {noun}", done, total)

            cache = stack.enter_context(open_cache(cache_dir / _CACHE_FOLDER / name / kind))
            return Listing(ItemReader(self._graphql, repo, kind), cache, most, self._captured_at, report)

        self._pulls = listing("PullRequest", "pull requests")
        self._issues = listing("Issue", "issues")
        self._most = most
        self._asked: defaultdict[int, set[Part]] = defaultdict(set)
        self.gaps: dict[int, str] = {}
        self.review_gaps: dict[int, str] = {}
        self.are_issues_refused = False

    @property
    def hidden(self) -> list[str]:
        """A reason for each PR that GitHub counts but does not show."""
        return self._pulls.hidden

    def estimate(self) -> str | None:
        """Say how long it will take to read the PRs that the cache lacks, unless that is under a minute."""
        total = self._repository.pull_count
        unread = min(total, self._most or total) - len(self._pulls.items)
        seconds = unread * _SECONDS_A_PULL + min(unread, _NEWEST_PULLS) * _EXTRA_SECONDS_A_NEW_PULL
        if seconds < 60:
            return None
        return (
            f"Reading {unread:,} PRs of {self._repository.name} takes roughly {ceil(seconds / 60):,} minutes within "
            "GitHub's limits. An interrupted run resumes, and --max-history reads fewer."
        )

    def sync(self) -> None:
        """Bring both listings up to date."""
        self._pulls.sync()
        try:
            self._issues.sync()
        except ForbiddenError:
            self.are_issues_refused = True

    @property
    def _listings(self) -> list[Listing]:
        return [self._pulls] if self.are_issues_refused else [self._pulls, self._issues]

    def history(self) -> History:
        """A PR that was not read in full is marked, and such an issue is left out."""
        pulls, issues = [], []
        joined: dict[str, datetime] = {}
        for fetched in (fetched for listing in self._listings for fetched in listing.wanted()):
            asked = self._asked.get(fetched.item.number, ())
            parts = [part for part in fetched.parts if part == "listing" or part in asked]
            item = fetched.with_parts(parts)
            is_whole = "listing" in parts and item.number not in self.gaps
            if isinstance(item, Pull):
                pulls.append(item if is_whole else replace(item, is_incomplete=True))
            elif is_whole:
                issues.append(item)
            for part in parts:
                joined |= fetched.parts[part].joined
        accounts = {login: Account(login, joined[login]) for login in sorted(joined)}
        about = self._repository
        return History(about.name, self._captured_at, pulls, issues, accounts, about.labels, about.default_branch)

    def mend(self) -> bool:
        """Ask again for what was listed with a gap. Return whether there was any."""
        items = (fetched for listing in self._listings for fetched in listing.wanted())
        return self.fetch("listing", [fetched.item for fetched in items if "listing" not in fetched.parts])

    def fetch(self, part: Part, items: Iterable[Issue]) -> bool:
        """Add this part of these items to the history. Return whether that is new for any of them."""
        numbers = sorted({item.number for item in items if part not in self._asked[item.number]} - self.gaps.keys())
        for number in numbers:
            self._asked[number].add(part)
        batches = [
            (listing, wanted)
            for listing in self._listings
            for wanted in in_batches(part, _lacking(listing, part, numbers))
        ]
        for done, (listing, wanted) in enumerate(batches, start=1):
            batch = listing.reader.read_batch(part, wanted)
            listing.save(batch.found, batch.removed)
            (self.review_gaps if part == "reviews" else self.gaps).update(batch.gaps)
            self._report(_PROGRESS_TITLES[part], done, len(batches))
        for listing in self._listings:
            listing.read_older()  # An item that was removed makes room for an older one.
        return bool(numbers)

    def _report(self, doing: str, done: int, total: int) -> None:
        left = self._graphql.points_left
        self._on_progress(f"{doing} ({left} API points left)" if left else doing, done, total)


def _lacking(listing: Listing, part: Part, numbers: list[int]) -> list[Fetched]:
    return [fetched for number in numbers if (fetched := listing.items.get(number)) and part not in fetched.parts]


@contextmanager
def open_live_history(
    client: Client, repo: str, cache_dir: Path, most: int | None, on_progress: _OnProgress
) -> Iterator[LiveHistory]:
    """Give the history before anything is listed, and close its cache when the block ends."""
    with ExitStack() as stack:
        yield LiveHistory(stack, client, repo, cache_dir, most, on_progress)
