"""What is left to judge by once an act runs unattended: the earlier proof, and the PRs that can refute it."""

from datetime import date
from typing import TypeVar

from msgspec.structs import replace

from bot.formats.config import Automation
from bot.formats.readiness import Deployment
from bot.formats.result import Answered, Result
from bot.scoring.automation.evidence import Narrowing, is_from
from bot.scoring.automation.promise import Promise, check_promises
from bot.scoring.stats.chance import ALPHA

_Pull = TypeVar("_Pull", bound=Answered)


def describe_deployment(result: Result, narrowing: Narrowing | None) -> Deployment | None:
    """Return None where every PR of the benchmark came before it."""
    if narrowing is None or narrowing.before == len(result.every_pr()):
        return None
    has_control_group = narrowing.control_from is not None
    return Deployment(narrowing.start, narrowing.automatic, narrowing.before, narrowing.control, has_control_group)


def result_before(result: Result, day: date) -> Result:
    """Return the result as it would have stood on that day, with the same share of its newest PRs held out."""
    pulls = result.every_pr()
    days = {pull.work_unit_id: pull.facts.frozen_on for pull in pulls if pull.facts and not is_from(pull, day)}
    count = round(len(days) * sum(pull.held_out for pull in pulls) / len(pulls))
    newest = set(sorted(days, key=days.__getitem__)[len(days) - count :])

    def earlier(some: list[_Pull]) -> list[_Pull]:
        kept = (pull for pull in some if pull.work_unit_id in days)
        return [replace(pull, held_out=pull.held_out or pull.work_unit_id in newest) for pull in kept]

    return replace(result, units=earlier(result.units), unresolved=earlier(result.unresolved))


def find_refuted(result: Result, acts: Automation, narrowing: Narrowing) -> list[Promise]:
    """Return the promises that later PRs refute. A yes takes less to lose than a refresh's alarm takes to raise."""
    promises = check_promises(result, replace(acts, since=narrowing.control_from or narrowing.start))
    return [one for one in promises if any(sample.refutes(one.precision, ALPHA) for sample in (one.control, one.taken))]
