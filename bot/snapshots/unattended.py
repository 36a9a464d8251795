"""What a snapshot can say of unattended acts, without the agent's answers."""

from collections import Counter
from datetime import date

from bot.formats.config import CONFIG_FILE, Automation
from bot.formats.snapshot import Snapshot
from bot.formats.truth import Truth
from bot.render.shared.text import counted
from bot.scoring.automation.acts import is_in_control_group


def _on_closes(truth: Truth) -> list[str]:
    closes = [entry.automatic_close for entry in truth.truths if entry.automatic_close]
    if not closes:
        return []
    return [
        f"Closed by a bot on nobody's command: {counted(len(closes), 'PR')}. People undid "
        f"{sum(close.undone for close in closes):,} of those closes, and the others prove nothing."
    ]


def _on_labels(truth: Truth) -> list[str]:
    counts: Counter[str] = Counter()
    for own in (entry.own_labels for entry in truth.truths if entry.own_labels):
        counts.update(kept=len(own.kept), removed=len(own.removed))
    if not counts.total():
        return []
    return [
        f"A labeller is at work: maintainers kept {counts['kept']:,} of its labels, and people took off "
        f"{counts['removed']:,}. The gate judges your agent on both. The labeller is the accounts under `agents` in "
        f"{CONFIG_FILE}, or without those github-actions[bot]."
    ]


def _on_control_group(snapshot: Snapshot, since: date | None) -> str:
    if since is None:
        return "[automate] has no `since`, so its promise cannot be checked. Set it to the day it was switched on."
    later = [task for task in snapshot.tasks if task.frozen_at.date() >= since]
    control = sum(is_in_control_group(task.work_unit_id) for task in later)
    return (
        f"The control group has {counted(control, 'PR')} since {since}. Whether the promise of [automate] "
        "still holds on them takes the agent's answers: run `paretobot eval`, or see the check of this refresh."
    )


def note_unattended_acts(snapshot: Snapshot, truth: Truth, automation: Automation) -> list[str]:
    """Say what has acted unattended, and how large the control group is since each day on which an act began."""
    acts = (automation.close, automation.close_since), (automation.labels, automation.labels_since)
    days = dict.fromkeys(since for act, since in acts if act)
    return [*_on_closes(truth), *_on_labels(truth), *(_on_control_group(snapshot, since) for since in days)]
