"""What a change does to the acts that run unattended, and whether `[automate]` allows that."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from bot.formats.comparison import AUTOMATED, ActCounts, Automated, Breach, Scores, Unattended
from bot.formats.config import AutomatedCloses, AutomatedLabels, Automation
from bot.formats.result import Result
from bot.label_names import label_identities, label_identity
from bot.scoring.automation.acts import WrongActs, automated_acts
from bot.scoring.automation.evidence import close_evidence, close_outcomes, label_evidence, label_outcomes
from bot.scoring.binary import rate
from bot.scoring.compare.figures import Acts
from bot.scoring.compare.harm import fate_of
from bot.scoring.compare.pairing import Pairing, Side
from bot.scoring.matching import with_answers
from bot.scoring.readiness.threshold import Step, falls_short
from bot.scoring.visibility import hidden_ids


class Tables(Struct):
    """`[automate]` on the base branch, and as the change leaves it."""

    base: Automation = field(default_factory=Automation)
    proposed: Automation = field(default_factory=Automation)


class _Act(NamedTuple):
    """A close, or a label by its name. `is_right` is None where people's decisions do not show it."""

    name: str
    is_right: bool | None
    is_evidence: bool


def _closes(result: Result, table: Automation, base: Automation) -> dict[str, list[_Act]]:
    outcomes, evidence = close_outcomes(result), close_evidence(result, base)
    acts = {}
    for pull in result.every_pr():
        if automated_acts(pull, table).closes:
            unit = pull.work_unit_id
            acts[unit] = [_Act("close", outcomes.get(unit), unit in evidence)]
            if pull.fate is None and fate_of(pull) != "unknown":  # Without fates, the truth stands for them.
                acts[unit] = [_Act("close", fate_of(pull) == "closed", is_evidence=True)]
    return acts


def _labels(result: Result, table: Automation, base: Automation) -> dict[str, list[_Act]]:
    """A label that the PR already has takes no act."""
    outcomes, evidence = label_outcomes(result), label_evidence(result, base)
    acts = {}
    for pull in result.every_pr():
        unit, present = pull.work_unit_id, label_identities(pull.facts.labels if pull.facts else ())
        names = {label_identity(name): name for name in automated_acts(pull, table).labels}
        acts[unit] = [
            _Act(name, outcomes.get(unit, {}).get(key), key in evidence.get(unit, {}))
            for key, name in names.items()
            if key not in present
        ]
    return acts


def _wrong(acts: Iterable[_Act]) -> list[str]:
    return [act.name for act in acts if act.is_right is False]


def _split(acts: list[_Act]) -> tuple[int, int]:
    wrong = len(_wrong(acts))
    return len(acts) - wrong, wrong


def _count(by_pr: list[list[_Act]]) -> ActCounts:
    acts = [act for on_one in by_pr for act in on_one]
    judged = [act.is_right for act in acts if act.is_evidence]
    return ActCounts(
        acts=len(acts),
        wrong=len(_wrong(acts)),
        unknown=sum(act.is_right is None for act in acts),
        judged=len(judged),
        right=judged.count(True),
        precision=rate(judged.count(True), len(judged)),
    )


def _ends_below(before: float | None, after: float | None, promise: float) -> bool:
    return after is not None and after < promise and (before is None or after < before)


def _breaks_promise(old: ActCounts, new: ActCounts, promise: float) -> bool:
    """Say whether the precision ends below the baseline's and, beyond noise, below the promise.

    So that a fall cannot hide in the acts that are no evidence, the promise must also hold over all acts, when those
    that are not known to be wrong count as right.
    """
    in_evidence = (old.judged, old.right), (new.judged, new.right)
    in_all = (old.acts, old.acts - old.wrong), (new.acts, new.acts - new.wrong)
    return any(
        _ends_below(rate(right_before, before), rate(right, acts), promise)
        and falls_short(Step(0, acts, acts - right), promise)
        for (before, right_before), (acts, right) in (in_evidence, in_all)
    )


def _rule(table: Automation, kind: Automated) -> AutomatedCloses | AutomatedLabels | None:
    return table.close if kind == "automated_closes" else table.labels


class Change:
    """Both sides' automated acts on the PRs that are compared, for each kind of act that either table automates.

    The baseline's truth and the base's table decide what is evidence, so a change cannot choose its own.
    """

    def __init__(self, baseline: Result, pairing: Pairing, tables: Tables) -> None:
        self._tables, self._pairs = tables, pairing.answered
        baseline = replace(baseline, unresolved=baseline.unresolved or [old for old, _ in pairing.unresolved])
        candidate = with_answers(baseline, (new for _, new in self._pairs), baseline.report.subject_id)
        self._acts: dict[Automated, dict[Side, list[list[_Act]]]] = {
            kind: {"old": self._find(kind, baseline, tables.base), "new": self._find(kind, candidate, tables.proposed)}
            for kind in AUTOMATED
            if _rule(tables.base, kind) or _rule(tables.proposed, kind)
        }

    def _find(self, kind: Automated, result: Result, table: Automation) -> list[list[_Act]]:
        acts = (_closes if kind == "automated_closes" else _labels)(result, table, self._tables.base)
        return [acts.get(old.work_unit_id, []) for old, _ in self._pairs]

    def counts(self) -> Acts:
        """Return each PR's acts as the gate's table counts them."""
        return {
            kind: {which: [_split(acts) for acts in by_pr] for which, by_pr in sides.items()}
            for kind, sides in self._acts.items()
        }

    def judge(self, kind: Automated, *, has_fallen: bool) -> tuple[Unattended, list[WrongActs]]:
        """Hold the acts to their promise. `has_fallen` says whether their figure in the gate's table fell."""
        was, now = _rule(self._tables.base, kind), _rule(self._tables.proposed, kind)
        old, new = self._acts[kind].values()
        before, after = _count(old), _count(new)
        has_new_rule = now is not None and (
            was is None or replace(was, precision=now.precision, since=now.since) != now
        )
        automates_more = has_new_rule and after.acts > before.acts

        breaches: list[Breach] = ["wrong_more_often"] if has_fallen else []
        is_below_promise = was is not None and _breaks_promise(before, after, was.precision)
        if now and automates_more:  # Whoever automates more chose to, so noise is no excuse.
            is_below_promise |= _ends_below(None, after.precision, now.precision)
            is_below_promise |= was is not None and _ends_below(before.precision, after.precision, was.precision)
        if is_below_promise:
            breaches.append("below_promise")
        if automates_more and not after.judged:
            breaches.append("no_evidence")

        newly_wrong = []
        for (_, pull), old_acts, new_acts in zip(self._pairs, old, new, strict=True):
            known = label_identities(_wrong(old_acts))
            if names := [name for name in _wrong(new_acts) if label_identity(name) not in known]:
                newly_wrong.append(WrongActs(pull, names))
        hidden = hidden_ids(pull for pair in self._pairs for pull in pair)
        visible = [act.pull.work_unit_id for act in newly_wrong if act.pull.work_unit_id not in hidden]
        unattended = Unattended(
            kind=kind,
            promise=Scores(was.precision if was else None, now.precision if now else None),
            baseline=before,
            candidate=after,
            breaches=breaches,
            newly_wrong=visible,
            newly_wrong_held_out=len(newly_wrong) - len(visible),
        )
        return unattended, newly_wrong


class Shortfall(NamedTuple):
    """Of this many automated `acts`, so few are `right` that they are below the promised `precision` beyond noise."""

    kind: Automated
    acts: int
    right: int
    precision: float


def find_shortfalls(result: Result, table: Automation) -> list[Shortfall]:
    """Hold one result's acts to the table. They are counted as for a change, so the gate and `triage` agree."""
    shortfalls = []
    for kind in AUTOMATED:
        if rule := _rule(table, kind):
            counts = _count(list((_closes if kind == "automated_closes" else _labels)(result, table, table).values()))
            for acts, right in ((counts.judged, counts.right), (counts.acts, counts.acts - counts.wrong)):
                if falls_short(Step(0, acts, acts - right), rule.precision):
                    shortfalls.append(Shortfall(kind, acts, right, rule.precision))
    return shortfalls
