"""Which PRs enter a benchmark, at which instant, and with what truth."""

from collections import Counter
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Final

from msgspec import Struct

from bot.history.rewind import first_offered, is_open_at
from bot.history.timeline import History, Pull
from bot.history.truth.acts import Window
from bot.history.truth.conventions import Conventions
from bot.history.truth.reverts import find_reverts
from bot.history.truth.settle import Settlement, settle

INCOMPLETE: Final = "GitHub withheld all or part of it"
WHOLE_REPOSITORY: Final = 1.0


class Criteria(Struct, frozen=True):
    """Which PRs to take. With `at`, all are frozen at that instant; otherwise each when it was first ready.

    With `until`, the history that is selected from must have been cut at that date.
    """

    horizon_days: int = 14
    since: datetime | None = None
    until: datetime | None = None
    limit: int | None = None
    at: datetime | None = None
    keep_unresolved: bool = False


class Frozen(Struct, gc=False):
    """A PR, the window that begins at the instant at which it is frozen, and its truth."""

    pull: Pull
    author: str
    window: Window
    settlement: Settlement

    @property
    def at(self) -> datetime:
        return self.window.start


class _Candidate(Struct, gc=False):
    pull: Pull
    author: str
    at: datetime


class Selection(Struct):
    """`frozen` is in order of PR number. `asked` is the part that becomes tasks."""

    frozen: list[Frozen]
    asked: list[Frozen]
    left_out: Counter[str]


def _instant(pull: Pull, criteria: Criteria, last_instant: datetime, conventions: Conventions) -> datetime | str:
    """When the PR is frozen, or why it is left out."""
    if pull.is_incomplete:
        return INCOMPLETE
    at = criteria.at or first_offered(pull, is_by_bot=conventions.is_bot(pull.author))
    if at is None:
        return "never ready for review"
    if not is_open_at(pull, at):
        return "not open at that instant"
    dated = pull.created_at if criteria.at else at
    if criteria.since is not None and dated < criteria.since:
        return "older than --since"
    if criteria.until is not None and criteria.until - at <= timedelta(days=criteria.horizon_days):
        return "horizon does not end before --until"
    if at > last_instant:
        return "horizon ends after the history was captured"
    return at


def _candidates(
    history: History, criteria: Criteria, conventions: Conventions
) -> tuple[list[_Candidate], Counter[str]]:
    """Return the PRs that meet the criteria, newest first, and the reasons why the others are left out."""
    last_instant = history.captured_at - timedelta(days=criteria.horizon_days)
    candidates = []
    left_out: Counter[str] = Counter()
    for pull in history.pulls:
        at = _instant(pull, criteria, last_instant, conventions)
        if isinstance(at, str):
            left_out[at] += 1
        elif pull.author is None:
            left_out["author's account is deleted"] += 1
        else:
            candidates.append(_Candidate(pull, pull.author, at))
    candidates.sort(key=attrgetter("at", "pull.number"), reverse=True)
    return candidates, left_out


def _is_asked(item: Frozen, criteria: Criteria) -> bool:
    return criteria.keep_unresolved or item.settlement.decision is not None


def select(history: History, criteria: Criteria, conventions: Conventions) -> Selection:
    """Freeze and settle PRs, newest first, up to the limit."""
    horizon = timedelta(days=criteria.horizon_days)
    candidates, left_out = _candidates(history, criteria, conventions)
    reverted = find_reverts(history.repo, history.pulls)
    frozen = []
    settled = 0
    for index, candidate in enumerate(candidates):
        if settled == criteria.limit:
            left_out[f"older than the newest {settled:,} settled"] = len(candidates) - index
            break
        pull, window = candidate.pull, Window(candidate.at, candidate.at + horizon)
        item = Frozen(pull, candidate.author, window, settle(pull, window, conventions, reverted.get(pull.number)))
        frozen.append(item)
        if item.settlement.decision is not None:
            settled += 1
    frozen.sort(key=attrgetter("pull.number"))
    return Selection(frozen, [item for item in frozen if _is_asked(item, criteria)], left_out)


def choose_held_out(frozen: list[Frozen], share: float) -> list[Frozen]:
    """Return the newest share of the settled PRs, with the unresolved ones from there on, oldest first.

    PRs of one instant are ordered by number. Any share short of the whole leaves a settled PR visible.
    """
    ordered = sorted(frozen, key=lambda item: (item.at, item.pull.number))
    if share == WHOLE_REPOSITORY:
        return ordered
    settled_places = [place for place, item in enumerate(ordered) if item.settlement.decision]
    count = min(round(share * len(settled_places)), len(settled_places) - 1)
    return ordered[settled_places[-count] :] if count > 0 else []
