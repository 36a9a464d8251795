"""Which PRs can show whether an automated act is right. The gate and `readiness` judge by these alone."""

from bot.formats.config import Automation
from bot.formats.result import Result
from bot.scoring.labels import label_sets, wanted_labels


def close_evidence(result: Result, automation: Automation) -> dict[str, bool]:
    """Say, by work unit id, whether closing each PR would have been right. A PR that cannot show it is left out."""
    return {
        pull.work_unit_id: pull.fate == "closed" for pull in result.every_pr() if pull.fate not in (None, "unknown")
    }


def label_evidence(result: Result, automation: Automation) -> dict[str, dict[str, bool]]:
    """Say, by work unit id and then by a label's identity, whether each label that the agent gave was right.

    A label that cannot be judged is left out.
    """
    pulls = [pull for pull in result.every_pr() if wanted_labels(pull) is not None]
    return {
        pull.work_unit_id: {name: name in sets.wanted for name in sets.given}
        for pull, sets in zip(pulls, label_sets(pulls, result.unscored_labels), strict=True)
    }
