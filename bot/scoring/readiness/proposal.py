"""The `[automate]` table that a yes supports."""

from datetime import date

from msgspec.structs import replace

from bot.formats.config import AutomatedCloses, AutomatedLabels, Automation
from bot.formats.readiness import LabelReadiness, Readiness


def propose_automation(found: Readiness | LabelReadiness, current: Automation, today: date) -> Automation | None:
    """Return the whole table with the proven act in it, or None where nothing is proven that the table has a key for.

    Each act gets a `since` of its own. One that is already automated keeps its day, because a later one would turn
    PRs that automation handled into evidence.
    """
    close = replace(current.close, since=current.close_since) if current.close else None
    labels = replace(current.labels, since=current.labels_since) if current.labels else None
    if isinstance(found, LabelReadiness):
        if not found.proven:
            return None
        return Automation(close, AutomatedLabels(found.proven, found.goal, current.labels_since or today))
    if found.action != "close" or found.threshold is None:
        return None
    since = current.close_since or today
    return Automation(AutomatedCloses(confidence=found.threshold, precision=found.goal, since=since), labels)
