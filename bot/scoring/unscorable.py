"""Agents that the benchmark cannot score, because they only comment or only give labels of their own.

Any score for such an agent would mislead: it would say how often the agent labels at all, or be 0 whatever it does.
What can be shown instead is the PRs on which a change makes it answer differently.
"""

from typing import Final

from bot.formats.base import ACTIONS
from bot.formats.result import Answered, Result
from bot.label_names import label_identities
from bot.scoring.compare.own_labels import own_label_sets
from bot.scoring.labels import are_scored, label_sets
from bot.scoring.replayed import traces_of
from bot.scoring.score import FEWEST_TO_COLLAPSE

OWN_LABELS: Final = (
    "The agent's labels cannot be scored, because maintainers put none of them on any PR of the benchmark, "
    "and it takes no other action."
)
NO_ACTS: Final = (
    "The agent cannot be scored, because it gives no label and takes no action on any PR of the benchmark, "
    "and comments are not scored."
)


def _can_be_scored(result: Result) -> bool:
    """Say whether any answer can be checked against what maintainers did."""
    pulls = result.every_pr()
    # An agent that gives labels answers `label` for want of any other action, so that answer predicts nothing.
    if any(pull.answer in ACTIONS and not (pull.answer == "label" and pull.labels) for pull in pulls):
        return True
    given = label_identities(name for pull in pulls for name in pull.labels)
    if not given:
        return False
    if not are_scored(result.units):  # The benchmark does not say which labels maintainers use.
        return True
    if any(given & labels.wanted for labels in label_sets(result.units, result.unscored_labels)):
        return True
    kept = sum(labels.counts().kept_given for labels in own_label_sets(pulls, result.unscored_labels))
    return kept >= FEWEST_TO_COLLAPSE


def why_unscorable(*results: Result) -> str | None:
    """Say why none of these results can be scored, or return None if one of them can.

    An agent that is not replayed, and abstains on every PR, is scored: it was asked for an action and gave none.
    """
    if any(map(_can_be_scored, results)):
        return None
    pulls = [pull for result in results for pull in result.every_pr()]
    if any(pull.labels for pull in pulls):
        return OWN_LABELS
    return NO_ACTS if traces_of(pulls) else None


def _answered_by_both(baseline: Result, candidate: Result) -> list[tuple[Answered, Answered]]:
    """Pair the PRs, unresolved ones included. A call that failed in the baseline left nothing to compare with."""
    before = {pull.work_unit_id: pull for pull in baseline.every_pr() if pull.answer != "failed"}
    return [(before[new.work_unit_id], new) for new in candidate.every_pr() if new.work_unit_id in before]


def changed_answers(baseline: Result, candidate: Result) -> list[tuple[Answered, Answered]]:
    """Return the PRs on which the action, the labels or the comment differs. An answer's reason is its comment."""
    return [
        (old, new)
        for old, new in _answered_by_both(baseline, candidate)
        if (old.answer, label_identities(old.labels), old.reason)
        != (new.answer, label_identities(new.labels), new.reason)
    ]


def is_same_agent(baseline: Result, candidate: Result) -> bool:
    """Say whether one version of an agent gave both results, so that any difference between them is noise."""
    calls = [(old.call, new.call) for old, new in _answered_by_both(baseline, candidate) if old.call or new.call]
    return bool(calls) and all(old and new and old.is_of_same_version(new) for old, new in calls)
