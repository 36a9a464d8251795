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
    horizon_days: int = 14
    since: datetime | None = None
    limit: int | None = None
    at: datetime | None = None
    keep_unresolved: bool = False


class Frozen(Struct, gc=False):
    """`outcome` is the decision, or why there is none."""

    pull: Pull
    author: str
    at: datetime
    outcome: Decision | str


class Selection(Struct):
    """`frozen` is in order of PR number. `asked` is the part that becomes tasks."""

    frozen: list[Frozen]
    asked: list[Frozen]
    left_out: Counter[str]


def _instant(pull: Pull, scope: Scope, last_instant: datetime) -> datetime | str:
    """When the PR is frozen, or why it is left out."""
    at = scope.at or first_ready(pull)
    if at is None:
        return "never ready for review"
    if not is_open_at(pull, at):
        return "not open at that instant"
    if scope.since is not None and (pull.created_at if scope.at else at) < scope.since:
        return "older than --since"
    return "horizon ends after the history was captured" if at > last_instant else at


def select(
    history: History, scope: Scope, conventions: Conventions, veto: Callable[[Frozen], str | None] | None = None
) -> Selection:
    """Freeze and settle PRs, newest first, up to the limit. `veto` may give a reason to leave out a would-be task."""
    horizon = timedelta(days=scope.horizon_days)
    left_out: Counter[str] = Counter()
    candidates, last_instant = [], history.captured_at - horizon
    for pull in history.pulls:
        at = _instant(pull, scope, last_instant)
        if isinstance(at, str):
            left_out[at] += 1
        elif pull.author is None:
            left_out["author's account is deleted"] += 1
        else:
            candidates.append(Frozen(pull, pull.author, at, ""))
    candidates.sort(key=attrgetter("at", "pull.number"), reverse=True)

    def is_asked(item: Frozen) -> bool:
        return scope.keep_unresolved or isinstance(item.outcome, Decision)

    reverted = find_reverts(history.repo, history.pulls)
    frozen, settled = [], 0
    for index, item in enumerate(candidates):
        if settled == scope.limit:
            left_out[f"older than the newest {settled:,} settled"] = len(candidates) - index
            break
        item.outcome = settle(item.pull, item.at, item.at + horizon, conventions, reverted.get(item.pull.number))
        if veto and is_asked(item) and (reason := veto(item)):
            left_out[reason] += 1
            continue
        frozen.append(item)
        settled += isinstance(item.outcome, Decision)
    frozen.sort(key=attrgetter("pull.number"))
    return Selection(frozen, list(filter(is_asked, frozen)), left_out)
