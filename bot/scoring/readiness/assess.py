"""Whether one of an agent's actions can be automated, judged on every PR that the agent would meet."""

from collections.abc import Mapping
from typing import Final

from msgspec.structs import replace

from bot.errors import InputError
from bot.formats.base import Action
from bot.formats.config import AutomatedCloses, Automation
from bot.formats.readiness import Closers, Mistake, Readiness
from bot.formats.result import Answered, Result, Unit
from bot.scoring.automation.evidence import Narrowing, automatic_close, close_evidence, close_narrowing, is_from
from bot.scoring.readiness.answers import Answers
from bot.scoring.readiness.basis import benchmark_of, check_question, leaves_out_prs
from bot.scoring.readiness.decide import decide, spread_out
from bot.scoring.readiness.deployment import describe_deployment, find_refuted, result_before
from bot.scoring.readiness.threshold import falls_short
from bot.scoring.replayed import count_lacked_beyond_allowance
from bot.scoring.visibility import hidden_ids

_CLOSED_BY_AUTHOR: Final = "closed by its author"


def _evidence(result: Result, action: Action, automation: Automation) -> dict[str, bool]:
    """Say, by work unit id, whether taking the action would have been right, on each PR that can show it."""
    if action != "close":
        return {
            pull.work_unit_id: isinstance(pull, Unit) and pull.truth == action and pull.reversal is None
            for pull in result.every_pr()
        }
    if any(pull.fate is None for pull in result.every_pr()):
        raise InputError(
            "This result does not say what became of each PR, which decides whether a close was right. "
            "Run `paretobot snapshot --keep-unresolved`, and then run and score the agent again."
        )
    return close_evidence(result, automation)


def _as_mistake(pull: Answered) -> Mistake:
    close = automatic_close(pull)
    return Mistake(
        work_unit_id=pull.work_unit_id,
        title=pull.title,
        confidence=pull.confidence,
        reason=pull.reason,
        truth=pull.truth if isinstance(pull, Unit) else None,
        was_reversed=isinstance(pull, Unit) and pull.reversal is not None,
        fate=pull.fate,
        close_was_undone=close is not None and close.undone,
    )


def _is_closed_by_author(pull: Answered) -> bool | None:
    """Without the last closer or the author, only a close within the horizon tells. Otherwise this is None."""
    if pull.evidence and pull.evidence.fate_by and pull.facts:
        return pull.evidence.fate_by == pull.facts.author_login
    if isinstance(pull, Unit) and pull.truth == "close":
        return False
    return True if pull.evidence and pull.evidence.because == _CLOSED_BY_AUTHOR else None


def _count_closers(closed: list[Answered]) -> Closers:
    by_author = [_is_closed_by_author(pull) for pull in closed]
    return Closers(by_author.count(False), by_author.count(True), by_author.count(None))


def _describe_cut(readiness: Readiness, answers: Answers, threshold: float, hidden: set[str]) -> Readiness:
    """Return a copy that sorts the answers which a threshold takes into right, wrong and left out."""
    right, wrong = (answers.taken_at(threshold, right=is_right) for is_right in (True, False))
    listed = [_as_mistake(pull) for pull in wrong if pull.work_unit_id not in hidden]
    unjudged = answers.unjudged_at(threshold)
    return replace(
        readiness,
        closers=_count_closers(right) if readiness.action == "close" and answers.steps else None,
        wrong=listed,
        wrong_held_out=len(wrong) - len(listed),
        unknown_fate=sum(pull.fate == "unknown" and not automatic_close(pull) for pull in unjudged),
        closed_automatically=sum(bool(automatic_close(pull)) for pull in unjudged),
    )


def _judge(question: Readiness, result: Result, evidence: Mapping[str, bool], hidden: set[str]) -> Readiness:
    """Return a copy of the question with the answer that this result gives."""
    readiness, pulls = replace(question), result.every_pr()
    answers = Answers(pulls, readiness.action, evidence)
    if not answers.steps:
        return _describe_cut(replace(readiness, why="never_proposed"), answers, 0.0, hidden)
    held_out = Answers([pull for pull in pulls if pull.held_out], readiness.action, evidence)
    threshold = decide(readiness, answers, held_out, result).threshold
    unseen = held_out.step_at(threshold)
    readiness.held_out = held_out.cut(unseen) if unseen.judged else None
    basis = held_out if readiness.held_out_alone else answers
    readiness.curve = [basis.cut(step) for step in spread_out(basis.steps)]
    return _describe_cut(readiness, basis, threshold, hidden)


def _judge_deployed(
    question: Readiness,
    result: Result,
    evidence: Mapping[str, bool],
    hidden: set[str],
    narrowing: Narrowing,
    automation: Automation,
) -> Readiness:
    """Judge closes that are already automatic. The proof of a table's promise stands until later PRs refute it."""
    pulls, goal, promise = result.every_pr(), question.goal, automation.close
    found = _judge(question, result, evidence, hidden)
    if found.threshold is None and promise and narrowing.control_from:
        earlier = _judge(question, result_before(result, narrowing.start), evidence, hidden)
        if earlier.threshold is not None:
            found = replace(earlier, rests_on_earlier_proof=True, held_out=None)

    threshold = found.threshold
    if threshold is None:
        threshold = promise.confidence if promise else found.closest.threshold if found.closest else 0.0
    control = Answers([pull for pull in pulls if narrowing.is_control(pull)], "close", evidence)
    step = control.step_at(threshold)
    found.control = control.cut(step) if step.judged else None
    if find_refuted(result, Automation(close=AutomatedCloses(confidence=threshold, precision=goal)), narrowing):
        later = Answers([pull for pull in pulls if is_from(pull, narrowing.start)], "close", evidence)
        return _describe_cut(replace(question, why="refuted", control=found.control), later, threshold, hidden)
    if found.threshold is None and not control.steps:
        before = Answers([pull for pull in pulls if narrowing.admits(pull)], "close", evidence)
        if not (found.why == "too_imprecise" and falls_short(before.step_at(threshold), goal)):
            return replace(question, why="not_measurable")
    return found


def assess_readiness(
    result: Result,
    action: Action,
    goal: float,
    *,
    hidden: set[str] | None = None,
    automation: Automation | None = None,
) -> Readiness:
    """Find the lowest confidence from which the action's precision is at least `goal`, with 95% confidence.

    Mistakes on the `hidden` PRs, by default those that the result holds out, are counted but not listed.
    `automation` says what already runs unattended.
    """
    check_question(result, goal)
    automation, pulls = automation or Automation(), result.every_pr()
    hidden = hidden_ids(pulls) if hidden is None else hidden
    evidence = _evidence(result, action, automation)
    narrowing = close_narrowing(result, automation) if action == "close" else None
    proposed = [pull for pull in pulls if pull.answer == action]
    question = Readiness(
        subject_id=result.report.subject_id,
        benchmark=benchmark_of(result),
        action=action,
        goal=goal,
        prs=len(pulls),
        unresolved=len(result.unresolved),
        has_confidences=any(pull.confidence is not None for pull in proposed),
        unreadable_confidences=sum(bool(pull.call and pull.call.has_unreadable_confidence) for pull in proposed),
        deployment=describe_deployment(result, narrowing),
        lacked=count_lacked_beyond_allowance(pulls),
    )
    if question.lacked:
        return replace(question, why="input_lacked")
    if leaves_out_prs(result):
        return replace(question, why="prs_left_out")
    if question.unreadable_confidences:
        return replace(question, why="unreadable_confidences")
    if narrowing and question.deployment and proposed:
        return _judge_deployed(question, result, evidence, hidden, narrowing, automation)
    return _judge(question, result, evidence, hidden)
