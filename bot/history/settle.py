"""The truth rules: what maintainers did with a PR within its horizon."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Final

from msgspec import Struct

from bot.formats.base import ACTIONS, Action, Reversal
from bot.history.conventions import Conventions, merger
from bot.history.timeline import Event, Pull

_CI_RESTART: Final = timedelta(minutes=10)
_SAME_MOMENT: Final = timedelta(seconds=1)


class Decision(Struct, gc=False):
    """What a maintainer did with a PR. `label` is set where a label expressed it."""

    action: Action
    at: datetime
    actor: str | None = None
    label: str = ""
    reversal: Reversal | None = None


def _last_close(pull: Pull) -> Event | None:
    return next((event for event in reversed(pull.events) if event.kind == "closed"), None)


def _merge(pull: Pull, conventions: Conventions) -> Decision | None:
    if pull.merged_at is not None:
        return Decision("merge", pull.merged_at, merger(pull))
    if pull.closed_at and conventions.marks_landing(pull.title, pull.labels) and (close := _last_close(pull)):
        return Decision("merge", close.at, close.actor)
    return None


def _close(pull: Pull, index: int, end: datetime) -> Decision | None:
    """Return the close at this index, unless a commit or the merge caused it, or it only restarted CI."""
    close = pull.events[index]
    if close.closing_commit or (pull.merged_at is not None and close is _last_close(pull)):
        return None
    reopened = next((event.at for event in pull.events[index:] if event.kind == "reopened"), None)
    if reopened is not None and reopened - close.at <= _CI_RESTART:
        return None
    undone = reopened is not None and reopened <= end
    return Decision("close", close.at, close.actor, reversal="reversal_reopened" if undone else None)


def _decisions(pull: Pull, start: datetime, end: datetime, conventions: Conventions) -> Iterator[Decision]:
    """What known accounts other than the author did in the window, while the PR was open."""
    is_open = True
    for index, event in enumerate(pull.events):
        if event.at <= start:
            continue
        if event.at > end:
            break
        was_open, actor = is_open, event.actor
        if event.kind in ("closed", "reopened"):
            is_open = event.kind == "reopened"
        if not was_open or actor is None or actor == pull.author:
            continue
        if event.kind == "closed":
            if close := _close(pull, index, end):
                yield close
        elif event.kind == "changes_requested":
            if conventions.is_maintainer_review(event) or conventions.is_own_agent(actor):
                yield Decision("request_changes", event.at, actor)
        elif event.kind == "drafted":
            yield Decision("hold", event.at, actor)
        elif event.kind == "labeled" and (action := conventions.label_action(event.label)):
            is_person = not conventions.is_bot(actor) and not conventions.is_own_agent(actor)
            if action != "label" or is_person:
                yield Decision(action, event.at, actor, event.label)


def _decide(pull: Pull, start: datetime, end: datetime, conventions: Conventions) -> Decision | None:
    """Pick the decision that settles the PR. A plain label counts only where nothing else was decided."""
    merge = _merge(pull, conventions)
    if merge is not None and not start < merge.at <= end:
        merge = None
    first = conventions.config.settle == "first"
    if merge is not None and not first:
        return merge
    found = list(_decisions(pull, start, merge.at if merge else end, conventions))
    strong = [decision for decision in (*found, merge) if decision is not None and decision.action != "label"]
    if not strong:
        return found[0 if first else -1] if found else None
    moment = strong[0 if first else -1].at
    tied = [decision for decision in strong if abs(decision.at - moment) <= _SAME_MOMENT]
    if not first:
        tied.reverse()
    return min(tied, key=lambda decision: ACTIONS.index(decision.action))


def _why_unresolved(pull: Pull, start: datetime, end: datetime) -> str:
    close = next((event for event in reversed(pull.events) if event.kind == "closed" and start < event.at <= end), None)
    if close is None or pull.merged_at is not None:
        return "no decision within the horizon"
    if close.closing_commit:
        return "closed by a commit"
    if close.actor is None:
        return "closed by an unknown account"
    return "closed by its author" if close.actor == pull.author else "no decision within the horizon"


def settle(
    pull: Pull, start: datetime, end: datetime, conventions: Conventions, reverted_at: datetime | None
) -> Decision | str:
    """The PR's truth for the window after `start`, up to and including `end`; or why it has none."""
    if override := conventions.config.overrides.get(pull.number):
        return "overridden in paretobot.toml" if override == "unresolved" else Decision(override, end)
    decision = _decide(pull, start, end, conventions)
    if decision is None:
        return _why_unresolved(pull, start, end)
    if conventions.is_own_agent(decision.actor):
        return "decided by your own agent"
    if decision.action == "merge" and reverted_at is not None and reverted_at <= end:
        decision.reversal = "reversal_reverted"
    return decision
