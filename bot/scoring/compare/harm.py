"""Harm: a close of a PR that was merged in the end, or a merge of one that was closed."""

from collections.abc import Iterable
from typing import Final, Literal

from bot.formats.base import Action
from bot.formats.result import Answered, Unit
from bot.formats.truth import Fate
from bot.scoring.compare.pairing import Pairing

# What one side's answer on one PR comes to. It is None where that side made no such proposal.
_Effect = Literal["right", "harmful", "unproven"] | None

_EFFECTS: Final[dict[tuple[Action, Fate], _Effect]] = {
    ("close", "closed"): "right",
    ("close", "merged"): "harmful",
    ("merge", "merged"): "right",
    ("merge", "closed"): "harmful",
}
_FATE_OF_TRUTH: Final[dict[Action, Fate]] = {"merge": "merged", "close": "closed"}


def fate_of_truth(truth: Action) -> Fate:
    """Return what a PR had come to within its horizon."""
    return _FATE_OF_TRUTH.get(truth, "open")


def fate_of(pull: Answered) -> Fate:
    """Where a benchmark records no fates, a settled PR's truth stands for its fate."""
    return pull.fate or (fate_of_truth(pull.truth) if isinstance(pull, Unit) else "unknown")


def effect_of(action: Action, answer: str, fate: Fate) -> _Effect:
    return _EFFECTS.get((action, fate), "unproven") if answer == action and fate != "unknown" else None


def newly_harmful(pairing: Pairing, action: Action) -> list[tuple[Answered, Answered]]:
    """Return the PRs on which only the candidate proposes this action, and does harm by it."""
    return [
        (old, new)
        for old, new in pairing.answered
        if old.answer != action and effect_of(action, new.answer, fate_of(old)) == "harmful"
    ]


def merged_prs_closed(pulls: Iterable[Answered]) -> int:
    """Return how many of these PRs the agent would close that were merged in the end."""
    return sum(effect_of("close", pull.answer, fate_of(pull)) == "harmful" for pull in pulls)
