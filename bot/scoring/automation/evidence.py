"""Which PRs can show whether an automated act is right. The gate and `readiness` judge by these alone.

Once something acts unattended, people decide only what it leaves to them, and those PRs are no fair sample. So a
precision is measured on the `evidence`, which is narrowed to PRs that nothing selected. The `outcomes` are all that
people decided. They can show that one agent is wrong more often than another, but they measure no precision.
"""

from collections.abc import Callable
from datetime import date
from typing import Literal, NamedTuple

from bot.formats.base import MAX_WITHHELD_SHARE
from bot.formats.config import Automation
from bot.formats.result import Answered, Result, Unit
from bot.formats.truth import AutomaticClose, OwnLabels
from bot.label_names import label_identities
from bot.scoring.automation.acts import is_in_control_group
from bot.scoring.labels import label_sets, wanted_labels


class Narrowing(NamedTuple):
    """From the day `start` on, only the control group is evidence, and that only from `control_from`.

    `why` is `since` where `[automate]` names the day, and `automatic_closes` where the history shows an earlier one.
    `control_from` is None where the control group is not spared. `automatic` counts the PRs that were acted on
    unattended from `start` on, `before` the PRs from before it, and `control` those of the control group that count.
    """

    why: Literal["since", "automatic_closes"]
    start: date
    control_from: date | None
    automatic: int
    before: int
    control: int

    def is_control(self, pull: Answered) -> bool:
        return _is_control_from(pull, self.control_from)

    def admits(self, pull: Answered) -> bool:
        return not is_from(pull, self.start) or self.is_control(pull)


def is_from(pull: Answered, day: date) -> bool:
    """Say whether the PR was frozen on this day or later. One without a date cannot be shown to be earlier."""
    return pull.facts is None or pull.facts.frozen_on >= day


def _is_control_from(pull: Answered, day: date | None) -> bool:
    return day is not None and is_from(pull, day) and is_in_control_group(pull.work_unit_id)


def automatic_close(pull: Answered) -> AutomaticClose | None:
    """Return the close that a bot made on nobody's command. An earlier release recorded only who had closed a PR."""
    evidence = pull.evidence
    if evidence is None:
        return None
    if evidence.automatic_close or evidence.fate != "closed" or evidence.fate_at is None:
        return evidence.automatic_close
    closer = evidence.fate_by or (evidence.by if isinstance(pull, Unit) and pull.truth == "close" else None) or ""
    is_own_pr = pull.facts is not None and closer == pull.facts.author_login
    return AutomaticClose(evidence.fate_at) if closer.endswith("[bot]") and not is_own_pr else None


def own_labels(pull: Answered) -> OwnLabels:
    return (pull.evidence and pull.evidence.own_labels) or OwnLabels()


def _is_over_negligible(marks: list[bool]) -> bool:
    return sum(marks) > MAX_WITHHELD_SHARE * len(marks)


def _closes_matter(pulls: list[Answered]) -> bool:
    """Say whether automatic closes are more than a negligible share of all closes, or of those that the agent gives."""
    closed = [pull for pull in pulls if pull.fate == "closed" or automatic_close(pull)]
    proposed = [pull for pull in pulls if pull.answer == "close"]
    return any(_is_over_negligible([bool(automatic_close(pull)) for pull in some]) for some in (closed, proposed))


def _narrowing(
    pulls: list[Answered],
    start: date,
    since: date | None,
    is_automatic: Callable[[Answered], object],
    acts_matter: Callable[[list[Answered]], bool],
) -> Narrowing:
    """A control group that was acted on at first can still have been spared from `since` on."""
    control_from = next(
        (day for day in (start, since) if day and not acts_matter([p for p in pulls if _is_control_from(p, day)])), None
    )
    later = [pull for pull in pulls if is_from(pull, start)]
    return Narrowing(
        why="since" if start == since else "automatic_closes",
        start=start,
        control_from=control_from,
        automatic=sum(bool(is_automatic(pull)) for pull in later),
        before=len(pulls) - len(later),
        control=sum(_is_control_from(pull, control_from) for pull in later),
    )


def close_narrowing(result: Result, automation: Automation) -> Narrowing | None:
    """Say from when and why the evidence on closes is narrowed, or return None if it is not."""
    pulls = result.every_pr()
    start = since = automation.close_since
    earlier = [pull for pull in pulls if since is None or not is_from(pull, since)]
    if _closes_matter(earlier):
        closes = [(pull, close) for pull in earlier if (close := automatic_close(pull))]
        start = min(pull.facts.frozen_on if pull.facts else close.at.date() for pull, close in closes)
    return _narrowing(pulls, start, since, automatic_close, _closes_matter) if start else None


def label_narrowing(result: Result, automation: Automation) -> Narrowing | None:
    """Say from when the evidence on the automated labels is narrowed, or return None if it is not."""
    since = automation.labels_since
    if automation.labels is None or since is None:
        return None
    automated = label_identities(automation.labels.only)

    def is_labelled(pull: Answered) -> bool:
        return not automated.isdisjoint(label_identities(own_labels(pull).given()))

    def labels_matter(pulls: list[Answered]) -> bool:
        by_people = [pull for pull in pulls if automated & label_identities(wanted_labels(pull) or ())]
        return _is_over_negligible([True for pull in pulls if is_labelled(pull)] + [False for _ in by_people])

    return _narrowing(result.every_pr(), since, since, is_labelled, labels_matter)


def _would_close_be_right(pull: Answered) -> bool | None:
    if close := automatic_close(pull):
        return False if close.undone else None
    return None if pull.fate in (None, "unknown") else pull.fate == "closed"


def close_outcomes(result: Result) -> dict[str, bool]:
    """Say, by work unit id, whether closing would have been right on each PR that people decided."""
    return {
        pull.work_unit_id: right for pull in result.every_pr() if (right := _would_close_be_right(pull)) is not None
    }


def close_evidence(result: Result, automation: Automation) -> dict[str, bool]:
    """Return the `close_outcomes` that may prove a precision. An automatic close that was undone is always one."""
    narrowing = close_narrowing(result, automation)
    admitted = {
        pull.work_unit_id
        for pull in result.every_pr()
        if narrowing is None or narrowing.admits(pull) or automatic_close(pull)
    }
    return {unit: right for unit, right in close_outcomes(result).items() if unit in admitted}


def label_outcomes(result: Result) -> dict[str, dict[str, bool]]:
    """Say, by work unit id and then by a label's identity, whether each label that the agent gave was right.

    One that a person took off after the deployed agent had put it on is wrong. One that was merely kept is left out,
    like any other that cannot be judged.
    """
    pulls = [pull for pull in result.every_pr() if wanted_labels(pull) is not None]
    return {
        pull.work_unit_id: {name: name in sets.wanted for name in sets.given}
        | dict.fromkeys(label_identities(pull.labels) & label_identities(own_labels(pull).removed), False)
        for pull, sets in zip(pulls, label_sets(pulls, result.unscored_labels), strict=True)
    }


def label_evidence(result: Result, automation: Automation) -> dict[str, dict[str, bool]]:
    """Return the `label_outcomes` that may prove a precision."""
    narrowing = label_narrowing(result, automation)
    automated = label_identities(automation.labels.only if automation.labels else ())
    admitted = {pull.work_unit_id for pull in result.every_pr() if narrowing is None or narrowing.admits(pull)}
    return {
        unit: {name: right for name, right in labels.items() if unit in admitted or name not in automated}
        for unit, labels in label_outcomes(result).items()
    }
