"""The gate: whether an outcome passes the check. The CLI, the Action and the bot all ask here."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from bot.errors import EmptyGateError
from bot.formats.comparison import KEPT, LABELS, ROWS, Comparison, FailOn, Fault, Metric, Scores
from bot.formats.config import CONFIG_FILE, GatePolicy
from bot.scoring.compare.outcome import Compared, Failed, NotEvaluated, Outcome, Uncompared, is_stopped, rubric_of
from bot.scoring.compare.unscored import why_no_score
from bot.scoring.gate.assessment import Assessed, assess, is_watched
from bot.scoring.score import FEWEST_TO_COLLAPSE

# Why a PR passes whatever its faults: it only refreshes the benchmark, or its base has never run paretobot.
Waiver = Literal["refresh", "first_run"]


class Circumstances(Struct, kw_only=True, frozen=True):
    """What is known about the pull request, besides its result. Finding these out costs requests to GitHub."""

    is_refresh: bool = False
    is_base_set_up: bool = True
    accepted: frozenset[Fault] = frozenset()


class Decision(Struct):
    """`faults` is what fails the check. `accepted` would have failed it too, had a maintainer not accepted it.

    `assessed` is None unless two results of the same benchmark were compared, and one of them can be scored.
    """

    fail_on: FailOn
    policy: GatePolicy
    assessed: Assessed | None = None
    faults: list[Fault] = []
    accepted: list[Fault] = []
    waiver: Waiver | None = None

    @property
    def passes(self) -> bool:
        return not self.faults


def check_can_judge(outcome: Compared, policy: GatePolicy) -> None:
    """Refuse settings under which no change could fail, as a green check would then have compared nothing."""
    pairing, counts = outcome.pairing, outcome.pairing.counts["old"]
    judges_own_labels = pairing.own_totals("old").kept_given >= FEWEST_TO_COLLAPSE
    if judges_own_labels and is_watched(KEPT, policy):
        return
    if not pairing.rows_in_score:
        raise EmptyGateError(
            f"`scope` in {CONFIG_FILE} names only jobs that no PR of the benchmark shows, so no change could fail. "
            "Name the agent's other jobs, or take a snapshot that has such PRs."
        )
    rows = [row for row in filter(pairing.rubric.covers, ROWS) if counts[row].positives >= FEWEST_TO_COLLAPSE]
    subjects = {name.partition(".")[0] for name in (*(policy.watch or ["score"]), *policy.floors)}
    if subjects.isdisjoint(["score", *rows, *pairing.rows_in_score]):
        raise EmptyGateError(
            f"[gate] in {CONFIG_FILE} watches only {' and '.join(sorted(subjects))}, of which there is too little "
            f"to judge here, so no change could fail. Watch one of {', '.join(['score', *rows])}, or remove `watch`."
        )


def _faults_of_comparison(outcome: Compared, assessed: Assessed, fail_on: FailOn, policy: GatePolicy) -> list[Fault]:
    check_can_judge(outcome, policy)
    failing = list(assessed.failing)
    if fail_on == "any":
        comparison = outcome.comparison
        regressed = [
            Metric(action, axis) for action, moved in comparison.per_action.items() for axis in moved.regressed_axes
        ]
        if comparison.labels:
            regressed += [Metric(LABELS, axis) for axis in comparison.labels.regressed_axes]
        regressed += [metric for metric, moved in outcome.pairing.own_movements().items() if moved == "regressed"]
        failing += [metric for metric in regressed if is_watched(metric, policy)]
    return list(dict.fromkeys([*outcome.unsafe, *(metric.subject for metric in failing)]))


def _find_faults(outcome: Outcome, assessed: Assessed | None, fail_on: FailOn, policy: GatePolicy) -> list[Fault]:
    if isinstance(outcome, Failed):
        return ["error"]
    if fail_on == "never":
        return []
    if isinstance(outcome, NotEvaluated | Uncompared):
        return [outcome.verdict]
    if not isinstance(outcome, Compared):
        return []
    if assessed is None:
        verdict = outcome.verdict
        if verdict == "not_comparable" or verdict == "not_evaluated":
            return [verdict, *outcome.unsafe]
        return [*outcome.unsafe]
    return _faults_of_comparison(outcome, assessed, fail_on, policy)


def _find_waiver(faults: list[Fault], fail_on: FailOn, circumstances: Circumstances) -> Waiver | None:
    if not faults or faults == ["error"]:
        return None
    compared_nothing = faults in (["no_baseline"], ["not_evaluated"])
    if compared_nothing and fail_on == "any":
        return None
    if compared_nothing and not circumstances.is_base_set_up:
        return "first_run"
    return "refresh" if circumstances.is_refresh else None


def decide(
    outcome: Outcome, fail_on: FailOn, policy: GatePolicy | None = None, circumstances: Circumstances | None = None
) -> Decision:
    """Apply the gate. Circumstances can only excuse faults, so an outcome that passes without them needs none.

    Nothing excuses a run that was stopped early, as a pass must rest on every PR.
    """
    policy = policy or GatePolicy()
    if is_stopped(outcome):
        return Decision(fail_on, policy, faults=["stopped_early"])
    circumstances = circumstances or Circumstances()
    assessed = None
    if isinstance(outcome, Compared) and outcome.verdict != "not_comparable" and not why_no_score(outcome):
        assessed = assess(outcome, policy)
    faults = _find_faults(outcome, assessed, fail_on, policy)
    if waiver := _find_waiver(faults, fail_on, circumstances):
        return Decision(fail_on, policy, assessed, waiver=waiver)
    accepted = [fault for fault in faults if fault in circumstances.accepted]
    return Decision(fail_on, policy, assessed, [fault for fault in faults if fault not in accepted], accepted)


def acceptable_faults(outcome: Outcome, decision: Decision) -> list[Fault]:
    """Return what a maintainer takes on by accepting this outcome: the faults that stand on it.

    A run that ended in an error, or was stopped early, cannot be accepted.
    """
    if isinstance(outcome, Failed) or is_stopped(outcome):
        return []
    return sorted({*decision.faults, *decision.accepted})


def as_comparison(outcome: Compared | Uncompared, decision: Decision) -> Comparison:
    """Return an outcome and the decision on it in the format that `compare --format json` prints."""
    if isinstance(outcome, Uncompared):
        alone = Comparison(
            1, outcome.verdict, passes=decision.passes, scope=outcome.scope, cause=outcome.baseline.cause
        )
        if outcome.candidate and not why_no_score(outcome):
            alone.candidate = outcome.candidate.report
            alone.score = Scores(candidate=rubric_of(outcome).score(outcome.candidate.every_pr()))
        return alone
    comparison = replace(outcome.comparison, passes=decision.passes)
    if decision.assessed:
        comparison.assessment = decision.assessed.assessment
        comparison.standing_losses = [loss.name for loss in decision.assessed.standing]
        comparison.outweighed_losses = [loss.name for loss in decision.assessed.outweighed]
        comparison.broken_floors = decision.assessed.broken_floors
    return comparison
