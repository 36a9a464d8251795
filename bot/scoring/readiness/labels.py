"""Which of an agent's labels can be automated, with one guarantee over all of them.

Each label gets an exact binomial test, and Holm's procedure shares the level between them. A label that is too rare to
pass even without a mistake takes no share. That follows from the counts alone, and never from which were right.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from math import ceil
from typing import NamedTuple

from msgspec.structs import replace

from bot.formats.config import AutomatedLabels, Automation
from bot.formats.readiness import LabelObstacle, LabelProof, LabelReadiness
from bot.formats.result import Answered, Result
from bot.label_names import label_identities, label_identity
from bot.scoring.automation.evidence import Narrowing, label_evidence, label_narrowing
from bot.scoring.labels import spellings
from bot.scoring.readiness.basis import benchmark_of, check_question, leaves_out_prs
from bot.scoring.readiness.deployment import describe_deployment, find_refuted, result_before
from bot.scoring.readiness.threshold import (
    HELD_OUT_LEVEL,
    Step,
    answers_needed,
    falls_short,
    held_out_needed,
    is_more_precise_where_visible,
    lower_bound,
    p_value,
    proves,
)
from bot.scoring.replayed import count_lacked_beyond_allowance
from bot.scoring.stats.chance import ALPHA

_Evidence = Mapping[str, Mapping[str, bool]]


class _Record(NamedTuple):
    """One label's judged PRs. `held_out` is None where the benchmark holds nothing out."""

    every: Step
    held_out: Step | None
    looks_fitted: bool

    @property
    def tested(self) -> Step:
        return self.held_out if self.held_out and self.looks_fitted else self.every


def _tally(pulls: Iterable[Answered], evidence: _Evidence) -> defaultdict[str, Step]:
    counts = Counter(verdict for pull in pulls for verdict in evidence.get(pull.work_unit_id, {}).items())
    steps = {key: Step(0, counts[key, True] + counts[key, False], counts[key, False]) for key, _ in counts}
    return defaultdict(lambda: Step(0, 0, 0), steps)


def _pooled(steps: list[Step]) -> Step:
    return Step(0, sum(step.judged for step in steps), sum(step.wrong for step in steps))


def _records(pulls: list[Answered], evidence: _Evidence, keys: Collection[str], goal: float) -> dict[str, _Record]:
    """Count each label's PRs, and say whether the agent does better on the visible ones.

    One label seldom has enough mistakes to show that, so the labels that could be proven are also tested together.
    A label that does not reach the goal takes no part in that test, and so cannot cast doubt on the others.
    """
    held_out = [pull for pull in pulls if pull.held_out]
    every, unseen = _tally(pulls, evidence), _tally(held_out, evidence)
    above_goal = [key for key in keys if every[key].right > goal * every[key].judged]
    together = _pooled([every[key] for key in above_goal]), _pooled([unseen[key] for key in above_goal])
    fitted = above_goal if is_more_precise_where_visible(*together) else []
    return {
        key: _Record(
            every[key],
            unseen[key] if held_out else None,
            key in fitted or is_more_precise_where_visible(every[key], unseen[key]),
        )
        for key in keys
    }


def _holm_levels(steps: Mapping[str, Step], goal: float) -> dict[str, float]:
    """Return the level at which each label passed, or else the one that it would have to meet next."""
    waiting = {key: p_value(step, goal) for key, step in steps.items() if goal**step.judged <= ALPHA}
    levels = {}
    for key in sorted(waiting, key=waiting.__getitem__):
        if waiting[key] > ALPHA / len(waiting):
            break
        levels[key] = ALPHA / len(waiting)
        del waiting[key]
    return {key: levels.get(key) or ALPHA / (len(waiting) + (key not in waiting)) for key in steps}


def _obstacle(record: _Record, goal: float, level: float) -> LabelObstacle | None:
    if not record.every.judged:
        return "not_judged"
    if falls_short(record.every, goal) or falls_short(record.tested, goal):
        return "too_imprecise"
    if not proves(record.tested, goal, level):
        return "too_few_prs"
    if record.held_out and not proves(record.held_out, goal, HELD_OUT_LEVEL):
        return "unproven_held_out"
    return None


def _more_needed(record: _Record, goal: float, level: float) -> int | None:
    """Return roughly how many more judged PRs, as right as these and as often held out, would pass both tests."""
    tests = [(record.tested, level), *([(record.held_out, HELD_OUT_LEVEL)] if record.held_out else [])]
    needed = 0
    for step, step_level in tests:
        answers = answers_needed(step, goal, step_level) if step.judged else None
        if answers is None:
            return None
        needed = max(needed, ceil(answers * record.every.judged / step.judged))
    return max(1, needed - record.every.judged)


def _proof(name: str, given: int, record: _Record, goal: float, level: float) -> LabelProof:
    why = _obstacle(record, goal, level)
    lacking = record.held_out if why == "unproven_held_out" else None
    return LabelProof(
        name=name,
        given=given,
        judged=record.every.judged,
        right=record.every.right,
        held_out_judged=record.held_out.judged if record.held_out else 0,
        held_out_right=record.held_out.right if record.held_out else 0,
        held_out_alone=record.looks_fitted,
        bound=lower_bound(record.tested) if record.tested.judged else 0.0,
        why=why,
        more_needed=_more_needed(record, goal, level) if why in ("too_few_prs", "unproven_held_out") else None,
        held_out_needed=held_out_needed(record.every, lacking, goal) if lacking else None,
    )


def _prove(result: Result, evidence: _Evidence, goal: float) -> dict[str, LabelProof]:
    """Judge each label that the agent gave. The keys are their identities."""
    pulls = result.every_pr()
    given = Counter(key for pull in pulls if pull.labels for key in label_identities(pull.labels))
    records = _records(pulls, evidence, given, goal)
    levels = _holm_levels({key: record.tested for key, record in records.items()}, goal)
    names = spellings(pulls)
    return {key: _proof(names[key], given[key], records[key], goal, levels[key]) for key in given}


def _prove_deployed(
    result: Result, evidence: _Evidence, goal: float, narrowing: Narrowing, automated: list[str]
) -> dict[str, LabelProof]:
    """The proof of a label that is already automated stands until later PRs refute it."""
    proofs = _prove(result, evidence, goal)
    earlier = _prove(result_before(result, narrowing.start), evidence, goal) if narrowing.control_from else {}
    promises = find_refuted(result, Automation(labels=AutomatedLabels(automated, goal)), narrowing)
    refuted = {label_identity(promise.label or "") for promise in promises}
    for key in proofs.keys() & label_identities(automated):
        if key in refuted:
            proofs[key] = replace(proofs[key], why="refuted", more_needed=None, held_out_needed=None)
        elif proofs[key].why and key in earlier and earlier[key].why is None:
            proofs[key] = replace(earlier[key], rests_on_earlier_proof=True)
    return proofs


def assess_labels(result: Result, goal: float, automation: Automation | None = None) -> LabelReadiness:
    """Find the labels whose precision is at least `goal`. The chance that any of them falls short is at most 5%."""
    check_question(result, goal)
    automation = automation or Automation()
    evidence, narrowing = label_evidence(result, automation), label_narrowing(result, automation)
    if narrowing and automation.labels:
        by_key = _prove_deployed(result, evidence, goal, narrowing, automation.labels.only)
    else:
        by_key = _prove(result, evidence, goal)
    proofs = list(by_key.values())
    lacked = count_lacked_beyond_allowance(result.every_pr())
    if lacked or leaves_out_prs(result):
        for proof in proofs:
            proof.why = "input_lacked" if lacked else "prs_left_out"
            proof.more_needed = proof.held_out_needed = None
    proofs.sort(key=lambda proof: (proof.why is not None, -proof.given, proof.name))
    return LabelReadiness(
        subject_id=result.report.subject_id,
        benchmark=benchmark_of(result),
        goal=goal,
        prs=len(result.every_pr()),
        unresolved=len(result.unresolved),
        deployment=describe_deployment(result, narrowing),
        proven=[proof.name for proof in proofs if proof.why is None],
        labels=proofs,
        lacked=lacked,
    )
