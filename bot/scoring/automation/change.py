"""What a change does to the acts that run unattended, and whether `[automate]` allows that."""

from collections import Counter
from collections.abc import Iterable
from typing import Final, NamedTuple

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from bot.formats.comparison import ActCounts, Automated, Breach, Scores, Unattended
from bot.formats.config import Automation
from bot.formats.result import Answered, Result
from bot.label_names import label_identities, label_identity
from bot.scoring.automation.acts import WrongActs, automated_acts
from bot.scoring.automation.evidence import close_evidence, close_outcomes, label_evidence, label_outcomes
from bot.scoring.binary import rate
from bot.scoring.compare.harm import fate_of
from bot.scoring.compare.pairing import Pairing
from bot.scoring.matching import with_answers
from bot.scoring.readiness.threshold import Step, falls_short
from bot.scoring.stats.chance import ALPHA
from bot.scoring.stats.permutation import draws_for, rises_beyond_noise, swap_at_random
from bot.scoring.visibility import hidden_ids

# Where actions or labels changed, the gate's other tests can raise a false alarm too, so this one must add few.
_ALPHA_BESIDE_OTHER_TESTS: Final = 0.005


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


def _is_wrong_more_often(old: list[list[_Act]], new: list[list[_Act]], alpha: float) -> bool:
    """Both the number of wrong acts and their share must rise, so doing more, or less, just as well is no fault."""
    groups = Counter((len(a), len(_wrong(a)), len(b), len(_wrong(b))) for a, b in zip(old, new, strict=True))
    if not any(old):  # There is no share to rise from, so the promise alone decides.
        return False
    rows = sorted(groups)
    table = np.array(rows)
    before, after = swap_at_random(table[:, :2], table[:, 2:], [groups[row] for row in rows], draws_for(alpha))
    share_before, share_after = (totals[:, 1] / np.maximum(totals[:, 0], 1) for totals in (before, after))
    shifts = (after[:, 1] - before[:, 1], share_after - share_before)
    return all(rises_beyond_noise({"wrong": shift}, alpha) for shift in shifts)


def _ends_below(before: float | None, after: float | None, promise: float) -> bool:
    return after is not None and after < promise and (before is None or after < before)


def _breaks_promise(old: ActCounts, new: ActCounts, promise: float, *, is_same_table: bool) -> bool:
    """Where most acts are no evidence, as after `since`, one more mistake would swing the precision.

    There the earlier proof of an unchanged table stands until the evidence refutes it. So that a fall cannot hide in
    the other acts, the promise must also hold when all those that are not known to be wrong count as right.
    """
    wrong_in_evidence = new.judged - new.right
    is_below = _ends_below(old.precision, new.precision, promise)
    if is_below and is_same_table and 2 * new.judged < new.acts:
        is_below = new.wrong > old.wrong and falls_short(Step(0, new.judged, wrong_in_evidence), promise)
    best_before, best_after = (rate(counts.acts - counts.wrong, counts.acts) for counts in (old, new))
    return is_below or (new.wrong > wrong_in_evidence and _ends_below(best_before, best_after, promise))


class Change:
    """Both sides' answers to the PRs that are compared.

    The baseline's truth and the base's table decide what is evidence, so a change cannot choose its own.
    """

    def __init__(self, baseline: Result, pairing: Pairing, tables: Tables, standard: Result | None) -> None:
        self._tables, self._standard = tables, standard
        self._pairs: list[tuple[Answered, Answered]] = [*pairing.compared, *pairing.unresolved]
        self._baseline = replace(baseline, unresolved=baseline.unresolved or [old for old, _ in pairing.unresolved])
        self._candidate = with_answers(self._baseline, (new for _, new in self._pairs), baseline.report.subject_id)

    def _acts(self, kind: Automated, result: Result, table: Automation) -> list[list[_Act]]:
        acts = (_closes if kind == "automated_closes" else _labels)(result, table, self._tables.base)
        return [acts.get(old.work_unit_id, []) for old, _ in self._pairs]

    def _alpha(self) -> float:
        is_same = all((old.answer, old.labels) == (new.answer, new.labels) for old, new in self._pairs)
        return ALPHA if is_same else _ALPHA_BESIDE_OTHER_TESTS

    def _is_below_standard(self, kind: Automated, new: list[list[_Act]]) -> bool:
        return self._standard is not None and _is_wrong_more_often(
            self._acts(kind, self._standard, self._tables.base), new, _ALPHA_BESIDE_OTHER_TESTS
        )

    def judge(self, kind: Automated) -> tuple[Unattended, list[WrongActs]] | None:
        """Return None where neither table automates this kind of act."""
        base, proposed = self._tables.base, self._tables.proposed
        was, now = (table.close if kind == "automated_closes" else table.labels for table in (base, proposed))
        binding = was or now
        if binding is None:
            return None
        old, new = self._acts(kind, self._baseline, base), self._acts(kind, self._candidate, proposed)
        before, after = _count(old), _count(new)

        breaches: list[Breach] = []
        if _is_wrong_more_often(old, new, self._alpha()):
            breaches.append("wrong_more_often")
        elif after.wrong > before.wrong and self._is_below_standard(kind, new):
            breaches.append("below_standard")
        if _breaks_promise(before, after, binding.precision, is_same_table=was == now):
            breaches.append("below_promise")
        if was != now and after.acts > before.acts and not after.judged:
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
