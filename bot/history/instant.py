"""The repository at an instant: a pure function of its history. Tasks, `--until` and replay all read it from here."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from datetime import datetime
from operator import attrgetter
from typing import Final

from msgspec import Struct

from bot.formats.snapshot import Role
from bot.history.rewind import rewind
from bot.history.timeline import Account, History, Issue, Pull, Record

_REFERENCE: Final = (
    r"(?:https?://[\w.:-]+/(?P<url>[\w.-]+/[\w.-]+)/(?:issues|pull)/|(?P<repo>[\w.-]+/[\w.-]+)?#|GH-)"
    r"(?P<number>\d{1,9})\b"
)
_MENTION: Final = re.compile(rf"(?<![\w./&-]){_REFERENCE}", re.IGNORECASE)
# The keywords by which GitHub links a PR to the issues that it will close.
_CLOSING: Final = re.compile(rf"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?[ \t]+{_REFERENCE}", re.IGNORECASE)
# GitHub makes no link of what stands in a comment or in code.
_UNLINKED: Final = re.compile(r"<!--.*?(?:-->|\Z)|```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)


def _numbers_named(pattern: re.Pattern[str], text: str | None, repo: str) -> list[int]:
    own_names = ("", repo.lower())
    matches = pattern.finditer(_UNLINKED.sub(" ", text or ""))
    numbers = (int(one["number"]) for one in matches if (one["url"] or one["repo"] or "").lower() in own_names)
    return list(dict.fromkeys(numbers))


def numbers_closed_by(body: str | None, repo: str) -> list[int]:
    """Return the numbers in this repository that a PR's body says it closes."""
    return _numbers_named(_CLOSING, body, repo)


class RepositoryAt(Struct, frozen=True):
    """What stood at `at`, events at that instant included. Nothing that came later can be reached from its methods."""

    history: History
    at: datetime

    def _rewound(self, item: Issue) -> Issue:
        past = rewind(item, self.at)
        if isinstance(past, Pull) and not past.base_branch:  # An archive does not say what a PR was retargeted from.
            past.base_branch = self.history.default_branch
        return past

    def item(self, number: int) -> Issue | None:
        """Return the PR or the issue of this number, or None if there was none yet."""
        item = self.history.by_number.get(number)
        return self._rewound(item) if item and item.created_at <= self.at else None

    def items(self) -> Iterator[Issue]:
        """Yield every PR and issue, by number."""
        return (self._rewound(item) for item in self.history.by_number.values() if item.created_at <= self.at)

    def _named(self, pattern: re.Pattern[str], text: str | None) -> list[Issue]:
        return [item for number in _numbers_named(pattern, text, self.history.repo) if (item := self.item(number))]

    def mentioned_in(self, text: str | None) -> list[Issue]:
        """Return this repository's PRs and issues that a text refers to."""
        return self._named(_MENTION, text)

    def linked_issues(self, pull: Pull) -> list[Issue]:
        """Return the issues that the body of a PR, as it stood, says that it closes."""
        return [item for item in self._named(_CLOSING, pull.body) if not isinstance(item, Pull)]

    def account(self, login: str) -> Account:
        """An account's record counts what had ended before the instant, so never the PR that is frozen at it."""
        known = self.history.accounts.get(login) or Account(login)
        since = known.maintainer_since
        records = known.records[: bisect_left(known.records, self.at, key=attrgetter("at"))]
        return Account(login, known.created_at, since if since and since <= self.at else None, records)

    def record(self, login: str) -> Record:
        records = self.account(login).records
        return records[-1] if records else Record(self.at, 0, 0)

    def role(self, login: str) -> Role:
        if self.account(login).maintainer_since:
            return "maintainer"
        return "contributor" if self.record(login).merged else "first-timer"

    def as_history(self) -> History:
        """Return the history as if it had been captured at this instant, but for today's list of labels."""
        history, items = self.history, list(self.items())
        pulls = [item for item in items if isinstance(item, Pull)]
        issues = [item for item in items if not isinstance(item, Pull)]
        accounts = {login: self.account(login) for login in history.accounts}
        return History(history.repo, self.at, pulls, issues, accounts, history.labels, history.default_branch)


def before(history: History, until: datetime | None) -> History:
    """Return the history as if it had been captured just before `until`."""
    if until is None or until > history.captured_at:
        return history
    return RepositoryAt(history, until - datetime.resolution).as_history()
