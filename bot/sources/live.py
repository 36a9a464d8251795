"""Reads a repository's history from GitHub: every PR and issue in outline, and their other parts on request."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from contextlib import ExitStack, contextmanager
from datetime import datetime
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
_CACHE_FOLDER: Final = "history-5"
# GitHub allows 100 requests at once, but only 60 s of computing a minute. More threads would only wait for that.
_THREADS: Final = 6
_PROGRESS_SECONDS: Final = 0.5
_PROGRESS_TITLES: Final[dict[Part, str]] = {
    "listing": "Reading incomplete items again",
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

        def listing(kind: NodeType, report: _OnProgress) -> Listing:
            cache = stack.enter_context(open_cache(cache_dir / _CACHE_FOLDER / name / kind))
            return Listing(ItemReader(self._graphql, repo, kind), cache, most, self._captured_at, report)

        self._pulls = listing("PullRequest", lambda verb, *counts: self._report(f"{verb} pull requests", *counts))
        self._issues = listing("Issue", self._note_issue_progress)
        self._issue_progress = ("Reading issues", 0, 0)
        self._pool = stack.enter_context(ThreadPoolExecutor(_THREADS))
        stack.callback(self._graphql.close)
        self._asked: defaultdict[int, set[Part]] = defaultdict(set)
        self.gaps: dict[int, str] = {}
        self.review_gaps: dict[int, str] = {}
        self.are_issues_refused = False

    @property
    def hidden(self) -> list[str]:
        """A reason for each PR that GitHub counts but does not show."""
        return self._pulls.hidden

    def sync(self) -> None:
        """Bring both listings up to date, side by side."""
        issues = self._pool.submit(self._issues.sync)
        self._pulls.sync()
        while wait([issues], _PROGRESS_SECONDS).not_done:
            self._report(*self._issue_progress)
        try:
            issues.result()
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
        batches = {
            self._pool.submit(listing.reader.read_batch, part, batch): listing
            for listing in self._listings
            for batch in in_batches(part, _lacking(listing, part, numbers))
        }
        for done, future in enumerate(as_completed(batches), start=1):
            batch = future.result()
            batches[future].save(batch.found, batch.removed)
            (self.review_gaps if part == "reviews" else self.gaps).update(batch.gaps)
            self._report(_PROGRESS_TITLES[part], done, len(batches))
        for listing in self._listings:
            listing.read_older()  # An item that was removed makes room for an older one.
        return bool(numbers)

    def _note_issue_progress(self, verb: str, done: int, total: int) -> None:
        """Issues are listed in another thread, and their progress is shown once the PRs are listed."""
        self._issue_progress = (f"{verb} issues", done, total)

    def _report(self, doing: str, done: int, total: int) -> None:
        left = self._graphql.points_left
        self._on_progress(f"{doing} ({left} API points left)" if left else doing, done, total)


def _lacking(listing: Listing, part: Part, numbers: list[int]) -> list[Fetched]:
    return [fetched for number in numbers if (fetched := listing.items.get(number)) and part not in fetched.parts]


@contextmanager
def open_live_history(
    client: Client, repo: str, cache_dir: Path, most: int | None, on_progress: _OnProgress
) -> Iterator[LiveHistory]:
    """Give the history with its listings up to date. Leaving the block cancels the requests that have not begun."""
    with ExitStack() as stack:
        live = LiveHistory(stack, client, repo, cache_dir, most, on_progress)
        live.sync()
        yield live
