"""Whether the precision that `[automate]` promises still holds. The earlier proof stands until it is refuted.

Each promise gets two exact binomial tests. One is on the control group. The other is on the acts that were really
taken, of which at least those that a person undid were wrong. Pooling the two would count the second's mistakes
without its right acts, and so refute a promise that holds.
"""

from collections.abc import Callable
from datetime import date, timedelta
from typing import Final, Literal, NamedTuple

from bot.formats.config import AutomatedLabels, Automation
from bot.formats.result import Answered, Result
from bot.label_names import label_identities, label_identity
from bot.scoring.automation.acts import Acts, automated_acts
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


def _acts_from(since: date, result: Result, automation: Automation) -> list[tuple[Answered, Acts]]:
    return [(pull, automated_acts(pull, automation)) for pull in result.every_pr() if is_from(pull, since)]


def _check_closes(result: Result, automation: Automation, precision: float, level: float) -> Promise:
    since, narrowing = automation.close_since, close_narrowing(result, automation)
    if since is None or narrowing is None:
        return Promise(None, precision, obstacle="no_since")
    closed = [pull for pull, acts in _acts_from(since, result, automation) if acts.closes]
    return _test(Promise(None, precision, *_close_samples(result, closed, narrowing)), narrowing, level)


def _check_labels(result: Result, automation: Automation, labels: AutomatedLabels, level: float) -> list[Promise]:
    since, narrowing = automation.labels_since, label_narrowing(result, automation)
    if since is None or narrowing is None:
        return [Promise(name, labels.precision, obstacle="no_since") for name in labels.only]
    later, outcomes = _acts_from(since, result, automation), label_outcomes(result)
    promises = []
    for name in labels.only:
        samples = _label_samples(name, [pull for pull, acts in later if name in acts.labels], outcomes, narrowing)
        promises.append(_test(Promise(name, labels.precision, *samples), narrowing, level))
    return promises


def check_promises(result: Result, automation: Automation) -> list[Promise]:
    """Judge the acts that these answers would take, each from its `since` on. So fixing the agent ends an alarm."""
    close, labels = automation.close, automation.labels
    count = (1 if close else 0) + (len(labels.only) if labels else 0)
    promises = [_check_closes(result, automation, close.precision, _LEVEL / count)] if close else []
    return promises + (_check_labels(result, automation, labels, _LEVEL / count) if labels else [])
