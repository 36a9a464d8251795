"""Which of a repository's PRs are held out."""

from typing import Final

from bot.history.select import Frozen

WHOLE_REPOSITORY: Final = 1.0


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
