"""The one reading of `[automate]`, which the gate, `readiness` and `triage` share."""

from typing import NamedTuple

from bot.formats.config import Automation
from bot.formats.proposals import Proposal
from bot.formats.result import Answered
from bot.label_names import label_identities, label_identity


class Acts(NamedTuple):
    """What is done to one PR unattended. The labels are spelt as the table spells them."""

    closes: bool
    labels: list[str]


class WrongActs(NamedTuple):
    """A PR on which only the candidate would act wrongly. `names` holds the labels, or `close`."""

    pull: Answered
    names: list[str]


def is_in_control_group(work_unit_id: str) -> bool:
    """Automation leaves the PRs whose number ends in 0 to people, so that their decisions stay evidence."""
    return work_unit_id.endswith("0")


def automated_acts(answer: Proposal, automation: Automation) -> Acts:
    """An answer without a confidence passes only a threshold of 0. The control group is for the caller to spare."""
    close, given = automation.close, label_identities(answer.labels)
    closes = close is not None and answer.answer == "close" and (answer.confidence or 0) >= close.confidence
    only = automation.labels.only if automation.labels else []
    return Acts(closes, [name for name in only if label_identity(name) in given])
