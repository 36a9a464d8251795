"""Takes the answers that are stored for a head commit, so that it can be gated again without calling its agent."""

from bot.action.events import Check
from bot.action.run import ActionRun
from bot.action.runner import log
from bot.checks.stored import Submission, is_about, newest_scored
from bot.errors import InputError
from bot.formats.run import slug


def stored_answers(run: ActionRun, job: Check) -> Submission | None:
    """Return the head's stored result as this run's own submission, with the base that it was tested on.

    It comes from an earlier attempt of this run, or from another run of this workflow that counts for the PR.
    """
    target = job.target
    runs = []
    for other in run.repo.runs(target.head_sha, run.settings.workflow_file):
        if other.id == run.settings.run_id or (job.pull and is_about(other, job.pull)):
            runs.append(other)
    name = slug(run.declared_agent_id) if run.declared_agent_id else None
    found = newest_scored(run.repo, runs, target, name)
    if found is None:
        return None
    log(f"The answers that run {found.run_id} stored for this commit are used again, so the agent was not called.")
    return run.submission(found.result, target.base_branch, found.record.base_sha or target.base_sha)


def answers_for_new_base(run: ActionRun, job: Check) -> Submission:
    """An outdated test merge is not scored, so only another run's answers for the PR's present base will do."""
    if stored := stored_answers(run, job):
        return stored
    raise InputError(
        f"The PR's base is now {job.target.base_branch} at {job.target.base_sha[:7]}, but GitHub gave this run a "
        "test merge with an earlier base, and a re-run keeps it. Push a commit, or close and reopen the PR."
    )
