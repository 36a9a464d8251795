"""The truth rules: which of the acts in a PR's window settles it, or why none does."""

from datetime import datetime, timedelta
from typing import Final

from msgspec import Struct

from bot.formats.base import ACTIONS
from bot.formats.truth import OVERRIDDEN, Happening
from bot.history.timeline import Pull
from bot.history.truth.acts import Decision, Window, find_acts, note_reopening
from bot.history.truth.conventions import Conventions, merger
from bot.history.truth.endings import CauseKind, Ending, find_endings
from bot.label_names import distinct_labels

_SAME_MOMENT: Final = timedelta(seconds=1)
_MOST_OTHER_DECISIONS_SHOWN: Final = 3
_NO_DECISION: Final = "no decision within the horizon"
_CLOSED_BY: Final[dict[CauseKind, str]] = {
    "commit": "closed by a commit",
    "base_deleted": "closed by deleting its base branch",
    "stale": "closed by a stale bot",
}


class Settlement(Struct, gc=False, kw_only=True):
    """A PR's truth with its evidence. Without a `decision` it is unresolved, and `because` says why in a few words.

    `labels` holds what people other than the author put on, and `events` what else bears on the truth.
    """

    decision: Decision | None
    by: str | None = None
    because: str
    events: list[Happening] = []
    labels: list[str] = []

    @property
    def outcome(self) -> str:
        """The action that settled the PR, or `unresolved`."""
        return self.decision.action if self.decision else "unresolved"


def _merge(pull: Pull, endings: list[Ending], window: Window, *, takes_first: bool) -> Decision | None:
    if pull.merged_at is not None and pull.merged_at in window:
        return Decision("merge", pull.merged_at, merger(pull), "merged it")
    for ending in endings if takes_first else reversed(endings):
        cause = ending.cause
        if ending.close.at in window and cause and cause.kind == "landed" and cause.sign:
            what = "closed it with a mark that it had landed outside GitHub's merge button"
            landing = Decision("merge", ending.close.at, ending.by, what, signs=[cause.sign])
            note_reopening(landing, ending, window)
            return landing
    return None


def _choose(acts: list[Decision], *, takes_first: bool) -> Decision | None:
    """Pick the first or the last act. Within one second, the action that is listed first wins."""
    ordered = acts if takes_first else acts[::-1]
    tied = [act for act in ordered if abs(act.at - ordered[0].at) <= _SAME_MOMENT]
    return min(tied, key=lambda act: ACTIONS.index(act.action), default=None)


def _lasting_close(pull: Pull, endings: list[Ending], window: Window) -> Ending | None:
    """Return the close in the window that was not undone in it."""
    for ending in endings:
        is_undone = ending.reopened is not None and ending.reopened.at in window
        if ending.close.at in window and not is_undone and (ending.reopened or pull.merged_at is None):
            return ending
    return None


def _unresolved(pull: Pull, ending: Ending | None) -> Settlement:
    if ending is None:
        return Settlement(decision=None, because=_NO_DECISION)
    events = [Happening(ending.close.at, ending.by, "closed it")]
    why = "closed by its author" if ending.by == pull.author else _NO_DECISION
    if ending.cause:
        why = _CLOSED_BY.get(ending.cause.kind, why)
        events += [ending.cause.sign] if ending.cause.sign else []
    elif ending.by is None:
        why = "closed by an unknown account"
    return Settlement(decision=None, by=ending.by, because=why, events=events)


def _explain(decision: Decision, decisions: list[Decision], *, takes_first: bool) -> Settlement:
    others = [Happening(act.at, act.by, act.what) for act in decisions if act is not decision]
    because = decision.what
    if decision.action == "label":
        because += ", and nobody decided more within the horizon"
    elif others and decision.action != "merge":
        because += f", which was the {'first' if takes_first else 'last'} decision within the horizon"
    events = [*others[-_MOST_OTHER_DECISIONS_SHOWN:], *decision.signs]
    return Settlement(decision=decision, by=decision.by, because=because, events=events)


def _apply_rules(
    pull: Pull, endings: list[Ending], acts: list[Decision], window: Window, conventions: Conventions
) -> Settlement:
    takes_first = conventions.config.settle == "first"
    merge = _merge(pull, endings, window, takes_first=takes_first)
    decisions = [act for act in acts if act.action != "label" and (merge is None or act.at <= merge.at)]
    lasting_close = _lasting_close(pull, endings, window)
    if merge:
        decision = _choose([*decisions, merge], takes_first=True) if takes_first else merge
    elif decisions:
        decision = _choose(decisions, takes_first=takes_first)
    else:  # Only plain labels are left, and they count only on a PR that stayed open.
        decision = None if lasting_close else _choose(acts, takes_first=takes_first)
    if decision is None:
        return _unresolved(pull, lasting_close)
    if conventions.is_own_agent(decision.by):
        event = Happening(decision.at, decision.by, decision.what)
        return Settlement(decision=None, by=decision.by, because="decided by your own agent", events=[event])
    return _explain(decision, decisions, takes_first=takes_first)


def settle(pull: Pull, window: Window, conventions: Conventions, reverted_at: datetime | None = None) -> Settlement:
    """Return the PR's truth for this window. `reverted_at` is when a later PR reverted it."""
    endings = find_endings(pull, conventions)
    acts = list(find_acts(pull, endings, window, conventions))
    if override := conventions.config.overrides.get(pull.number):
        decision = None if override == "unresolved" else Decision(override, window.end, None, OVERRIDDEN)
        settlement = Settlement(decision=decision, because=OVERRIDDEN)
    else:
        settlement = _apply_rules(pull, endings, acts, window, conventions)
        decision = settlement.decision
        if decision and decision.action == "merge" and reverted_at is not None and reverted_at <= window.end:
            decision.reversal = "reversal_reverted"
            settlement.events.append(Happening(reverted_at, None, "reverted it in a later PR"))
    settlement.labels = sorted(
        distinct_labels(act.label for act in acts if act.label and conventions.is_person(act.by))
    )
    settlement.events.sort(key=lambda event: event.at)
    return settlement
