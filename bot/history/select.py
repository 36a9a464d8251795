"""Which PRs enter a benchmark, at which instant, and with what truth."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Final

from msgspec import Struct

from bot.history.acts import Window
from bot.history.conventions import Conventions
from bot.history.reverts import find_reverts
from bot.history.rewind import first_offered, is_open_at
from bot.history.settle import Settlement, settle
from bot.history.timeline import History, Pull

INCOMPLETE: Final = "GitHub withheld all or part of it"


class Scope(Struct, frozen=True):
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


# Gives a reason to leave out a would-be task, or None to keep it.
Veto = Callable[[Frozen], str | None]


def _instant(pull: Pull, scope: Scope, last_instant: datetime, conventions: Conventions) -> datetime | str:
    """When the PR is frozen, or why it is left out."""
    if pull.is_incomplete:
        return INCOMPLETE
    at = scope.at or first_offered(pull, is_by_bot=conventions.is_bot(pull.author))
    if at is None:
        return "never ready for review"
    if not is_open_at(pull, at):
        return "not open at that instant"
    dated = pull.created_at if scope.at else at
    if scope.since is not None and dated < scope.since:
        return "older than --since"
    if scope.until is not None and scope.until - at <= timedelta(days=scope.horizon_days):
        return "horizon does not end before --until"
    if at > last_instant:
        return "horizon ends after the history was captured"
    return at


def _candidates(history: History, scope: Scope, conventions: Conventions) -> tuple[list[_Candidate], Counter[str]]:
    """Return the PRs in scope, newest first, and the reasons why the others are left out."""
    last_instant = history.captured_at - timedelta(days=scope.horizon_days)
    candidates = []
    left_out: Counter[str] = Counter()
    for pull in history.pulls:
        at = _instant(pull, scope, last_instant, conventions)
        if isinstance(at, str):
            left_out[at] += 1
        elif pull.author is None:
            left_out["author's account is deleted"] += 1
        else:
            candidates.append(_Candidate(pull, pull.author, at))
    candidates.sort(key=attrgetter("at", "pull.number"), reverse=True)
    return candidates, left_out


def _is_asked(item: Frozen, scope: Scope) -> bool:
    return scope.keep_unresolved or item.settlement.decision is not None


def select(history: History, scope: Scope, conventions: Conventions, veto: Veto | None = None) -> Selection:
    """Freeze and settle PRs, newest first, up to the limit."""
    horizon = timedelta(days=scope.horizon_days)
    candidates, left_out = _candidates(history, scope, conventions)
    reverted = find_reverts(history.repo, history.pulls)
    frozen = []
    settled = 0
    for index, candidate in enumerate(candidates):
        if settled == scope.limit:
            left_out[f"older than the newest {settled:,} settled"] = len(candidates) - index
            break
        pull, window = candidate.pull, Window(candidate.at, candidate.at + horizon)
        item = Frozen(pull, candidate.author, window, settle(pull, window, conventions, reverted.get(pull.number)))
        reason = veto(item) if veto and _is_asked(item, scope) else None
        if reason:
            left_out[reason] += 1
            continue
        frozen.append(item)
        if item.settlement.decision is not None:
            settled += 1
    frozen.sort(key=attrgetter("pull.number"))
    return Selection(frozen, [item for item in frozen if _is_asked(item, scope)], left_out)
