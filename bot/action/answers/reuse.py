"""Takes the answers that are stored for a head commit, so that it can be gated again without calling its agent."""

from bot.action.events import Check
from bot.action.run import ActionRun
from bot.action.runner import log
from bot.checks.baseline import VOID_ANSWERS
from bot.checks.stored import Submission, is_about, newest_scored
from bot.errors import InputError
from bot.formats.result import Result
from bot.formats.run import slug


def _newest(run: ActionRun, job: Check, agent_id: str | None) -> Submission | None:
    """Look in this run's earlier attempts, and in the other runs of this workflow that count for the PR."""
    runs = []
    for other in run.repo.runs(job.target.head_sha, run.settings.workflow_file):
        if other.id == run.settings.run_id or (job.pull and is_about(other, job.pull)):
            runs.append(other)
    return newest_scored(run.repo, runs, job.target, slug(agent_id) if agent_id else None)


def _is_void(run: ActionRun, job: Check, stored: Submission) -> bool:
    baseline = run.find_baseline(stored.record.agent_id, job.target.base_branch, job.target.base_sha)
    return baseline.voids(stored.record)


def stored_answers(run: ActionRun, job: Check) -> Submission | None:
    """Return the head's stored result as this run's own submission, with the base that it was tested on."""
    found = _newest(run, job, run.declared_agent_id)
    if found is None:
        return None
    if found.result and found.result.is_stopped and run.settings.attempt > 1:  # A re-run asks the rest.
        return None
    if _is_void(run, job, found):
        log(f"The answers that run {found.run_id} stored are void, as the base branch's agent has drifted since.")
        return None
    log(f"The answers that run {found.run_id} stored for this commit are used again, so the agent was not called.")
    return run.submission(found.result, job.target.base_branch, found.record.base_sha or job.target.base_sha)


def refuse_void_proposals(run: ActionRun, job: Check, result: Result) -> None:
    """A re-run of the failed jobs alone gets the earlier attempt's files again. Their calls' timings give them away."""
    baseline = run.find_baseline(result.report.subject_id, job.target.base_branch, job.target.base_sha)
    if not baseline.epoch or not any(pull.call and pull.call.seconds for pull in result.every_pr()):
        return
    found = _newest(run, job, result.report.subject_id)
    if found and found.result and baseline.voids(found.record) and found.result.every_pr() == result.every_pr():
        raise InputError(VOID_ANSWERS)


def answers_for_new_base(run: ActionRun, job: Check) -> Submission:
    """An outdated test merge is not scored, so only another run's answers for the PR's present base will do."""
    if stored := stored_answers(run, job):
        return stored
    raise InputError(
        f"The PR's base is now {job.target.base_branch} at {job.target.base_sha[:7]}, but GitHub gave this run a "
        "test merge with an earlier base, and a re-run keeps it. Push a commit, or close and reopen the PR."
    )
