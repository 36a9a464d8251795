"""Which PRs enter a benchmark, at which instant, and with what truth."""

from collections import Counter
from collections.abc import Callable
from datetime import datetime, timedelta
from operator import attrgetter

from msgspec import Struct

from bot.history.conventions import Conventions
from bot.history.reverts import find_reverts
from bot.history.rewind import first_ready, is_open_at
from bot.history.settle import Decision, settle
from bot.history.timeline import History, Pull


class Scope(Struct, frozen=True):
    """Which PRs to take. With `at`, all are frozen at that instant; otherwise each when it was first ready."""

    horizon_days: int = 14
    since: datetime | None = None
    limit: int | None = None
    at: datetime | None = None
    keep_unresolved: bool = False


class Frozen(Struct, gc=False):
    """A PR and the instant at which it is frozen. `outcome` is the decision, or why there is none."""

    pull: Pull
    author: str
    at: datetime
    outcome: Decision | str


class Selection(Struct):
    """`frozen` is in order of PR number. `asked` is the part that becomes tasks."""

    frozen: list[Frozen]
    asked: list[Frozen]
    left_out: Counter[str]


# Gives a reason to leave out a would-be task, or None to keep it.
Veto = Callable[[Frozen], str | None]


def _instant(pull: Pull, scope: Scope, last_instant: datetime) -> datetime | str:
    """When the PR is frozen, or why it is left out."""
    at = scope.at or first_ready(pull)
    if at is None:
        return "never ready for review"
    if not is_open_at(pull, at):
        return "not open at that instant"
    dated = pull.created_at if scope.at else at
    if scope.since is not None and dated < scope.since:
        return "older than --since"
    if at > last_instant:
        return "horizon ends after the history was captured"
    return at


def _candidates(history: History, scope: Scope) -> tuple[list[Frozen], Counter[str]]:
    """Return the PRs in scope, newest first and not yet settled, and the reasons why the others are left out."""
    last_instant = history.captured_at - timedelta(days=scope.horizon_days)
    candidates = []
    left_out: Counter[str] = Counter()
    for pull in history.pulls:
        at = _instant(pull, scope, last_instant)
        if isinstance(at, str):
            left_out[at] += 1
        elif pull.author is None:
            left_out["author's account is deleted"] += 1
        else:
            candidates.append(Frozen(pull, pull.author, at, outcome=""))
    candidates.sort(key=attrgetter("at", "pull.number"), reverse=True)
    return candidates, left_out


def _is_asked(item: Frozen, scope: Scope) -> bool:
    return scope.keep_unresolved or isinstance(item.outcome, Decision)


def select(history: History, scope: Scope, conventions: Conventions, veto: Veto | None = None) -> Selection:
    """Freeze and settle PRs, newest first, up to the limit."""
    horizon = timedelta(days=scope.horizon_days)
    candidates, left_out = _candidates(history, scope)
    reverted = find_reverts(history.repo, history.pulls)
    frozen = []
    settled = 0
    for index, item in enumerate(candidates):
        if settled == scope.limit:
            left_out[f"older than the newest {settled:,} settled"] = len(candidates) - index
            break
        item.outcome = settle(item.pull, item.at, item.at + horizon, conventions, reverted.get(item.pull.number))
        reason = veto(item) if veto and _is_asked(item, scope) else None
        if reason:
            left_out[reason] += 1
            continue
        frozen.append(item)
        if isinstance(item.outcome, Decision):
            settled += 1
    frozen.sort(key=attrgetter("pull.number"))
    return Selection(frozen, [item for item in frozen if _is_asked(item, scope)], left_out)
