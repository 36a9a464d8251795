"""The `[automate]` table that a yes supports."""

from datetime import date

from bot.formats.config import AutomatedCloses, AutomatedLabels, Automation
from bot.formats.readiness import LabelReadiness, Readiness


def propose_automation(found: Readiness | LabelReadiness, current: Automation, today: date) -> Automation | None:
    """Return just the proven acts, or None where there are none or the table has no key for them.

    A `since` that is already set stays, as a later one would turn PRs that automation handled into evidence.
    """
    since = current.since or today
    if isinstance(found, LabelReadiness):
        return Automation(labels=AutomatedLabels(found.proven, found.goal), since=since) if found.proven else None
    if found.action != "close" or found.threshold is None:
        return None
    return Automation(close=AutomatedCloses(confidence=found.threshold, precision=found.goal), since=since)
