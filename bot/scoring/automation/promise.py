"""Whether the precision that `[automate]` promises still holds. The earlier proof stands until it is refuted.

Each promise gets two exact binomial tests. One is on the control group. The other is on the acts that were really
taken, of which at least those that a person undid were wrong. Pooling the two would count the second's mistakes
without its right acts, and so refute a promise that holds.
"""

from collections.abc import Callable
from datetime import date, timedelta
from typing import Final, Literal, NamedTuple

from bot.formats.config import Automation
from bot.formats.result import Answered, Result
from bot.label_names import label_identities, label_identity
from bot.scoring.automation.acts import automated_acts
from bot.scoring.automation.evidence import (
    Narrowing,
    automatic_close,
    close_narrowing,
    close_outcomes,
    is_from,
    label_narrowing,
    label_outcomes,
    own_labels,
)
from bot.scoring.stats.chance import binomial_cdf

# The level of one refresh, over all promises. It is small because a year has many: see `benchmarks/year.py`.
_LEVEL: Final = 0.008
_CONTROL_SHARE_OF_LEVEL: Final = 0.75
POWER: Final = 0.8
# A younger PR that is still open may yet be closed, so it does not count against a close.
_TIME_TO_CLOSE: Final = timedelta(days=90)


class Sample(NamedTuple):
    acts: int
    wrong: int

    @classmethod
    def of(cls, are_wrong: list[bool]) -> "Sample":
        return cls(len(are_wrong), sum(are_wrong))

    def refutes(self, precision: float, level: float) -> bool:
        return binomial_cdf(self.acts - self.wrong, self.acts, precision) <= level


class Promise(NamedTuple):
    """The promise for closes, or for one `label`. `taken` holds the acts since the switch, with the undone as wrong.

    `detectable` is the highest precision at which the control group would raise the alarm with the chance `POWER`, or
    None if it is too small for any alarm. `obstacle` says why it cannot be used at all.
    """

    label: str | None
    precision: float
    control: Sample = Sample(0, 0)
    taken: Sample = Sample(0, 0)
    is_refuted: bool = False
    detectable: float | None = None
    obstacle: Literal["no_since", "not_spared"] | None = None


def _detectable(acts: int, precision: float, level: float) -> float | None:
    """Search in whole percents."""
    fewest_wrong = next((wrong for wrong in range(acts + 1) if Sample(acts, wrong).refutes(precision, level)), None)
    if fewest_wrong is None:
        return None
    shares = (percent / 100 for percent in range(99, 0, -1))
    return next((share for share in shares if binomial_cdf(acts - fewest_wrong, acts, share) >= POWER), 0.0)


def _test(promise: Promise, narrowing: Narrowing, level: float) -> Promise:
    control_level = level * _CONTROL_SHARE_OF_LEVEL
    control, taken, precision = promise.control, promise.taken, promise.precision
    return promise._replace(
        is_refuted=control.refutes(precision, control_level) or taken.refutes(precision, level - control_level),
        detectable=_detectable(control.acts, precision, control_level),
        obstacle=None if narrowing.control_from else "not_spared",
    )


def _may_yet_be_closed(result: Result) -> Callable[[Answered], bool]:
    newest = max((pull.facts.frozen_on for pull in result.every_pr() if pull.facts), default=date.max)
    return lambda pull: pull.fate == "open" and not automatic_close(pull) and is_from(pull, newest - _TIME_TO_CLOSE)


def _close_samples(result: Result, closed: list[Answered], narrowing: Narrowing) -> tuple[Sample, Sample]:
    outcomes, is_undecided = close_outcomes(result), _may_yet_be_closed(result)
    control = [pull.work_unit_id for pull in closed if narrowing.is_control(pull) and not is_undecided(pull)]
    return (
        Sample.of([not outcomes[unit] for unit in control if unit in outcomes]),
        Sample.of([close.undone for pull in closed if (close := automatic_close(pull))]),
    )


def _label_samples(
    name: str, labelled: list[Answered], outcomes: dict[str, dict[str, bool]], narrowing: Narrowing
) -> tuple[Sample, Sample]:
    key = label_identity(name)
    control = [outcomes.get(pull.work_unit_id, {}) for pull in labelled if narrowing.is_control(pull)]
    taken = [own for pull in labelled if key in label_identities((own := own_labels(pull)).given())]
    return (
        Sample.of([not labels[key] for labels in control if key in labels]),
        Sample.of([key in label_identities(own.removed) for own in taken]),
    )


def check_promises(result: Result, automation: Automation) -> list[Promise]:
    """Judge the acts that these answers would take from `since` on. So fixing the agent ends an alarm."""
    close, labels, since = automation.close, automation.labels, automation.since
    promises = [Promise(None, close.precision)] if close else []
    promises += [Promise(name, labels.precision) for name in labels.only] if labels else []
    if since is None:
        return [promise._replace(obstacle="no_since") for promise in promises]
    acts = [(pull, automated_acts(pull, automation)) for pull in result.every_pr() if is_from(pull, since)]
    tested = []
    if close and (narrowing := close_narrowing(result, automation)):
        samples = _close_samples(result, [pull for pull, act in acts if act.closes], narrowing)
        tested.append(_test(Promise(None, close.precision, *samples), narrowing, _LEVEL / len(promises)))
    if labels and (narrowing := label_narrowing(result, automation)):
        outcomes = label_outcomes(result)
        for name in labels.only:
            samples = _label_samples(name, [pull for pull, act in acts if name in act.labels], outcomes, narrowing)
            tested.append(_test(Promise(name, labels.precision, *samples), narrowing, _LEVEL / len(promises)))
    return tested
