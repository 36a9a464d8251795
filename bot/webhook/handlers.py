"""Does one job, and returns the jobs that follow from it."""

from bot.checks.baseline import untrusted_reason
from bot.checks.slash import SlashCommand
from bot.checks.stored import candidate_slug, finished_runs, pulls_of
from bot.formats.run import BASELINE_PREFIX
from bot.github.app import App
from bot.github.repository import Repository
from bot.webhook.checks import Checker
from bot.webhook.database import Database
from bot.webhook.jobs import CheckGroup, CheckPull, Command, Job, RecheckCommit, RunFinished


def _after_run(job: RunFinished, repo: Repository, database: Database) -> list[Job]:
    """A new result calls for a check of its commit. A new baseline calls for one of each PR that waited for it."""
    run = job.run
    artifacts = repo.artifacts(run_id=run.id)
    if any(candidate_slug(artifact) for artifact in artifacts):
        if run.event == "merge_group":
            return [CheckGroup(job.installation, job.repo, run.head_sha, run)]
        return [CheckPull(job.installation, job.repo, pull.number, run) for pull in pulls_of(repo, run)]

    branch = run.head_branch or ""
    has_baseline = any(artifact.name.startswith(BASELINE_PREFIX) for artifact in artifacts)
    if has_baseline and not untrusted_reason(run, branch):
        return [CheckPull(job.installation, job.repo, number) for number in database.waiting(job.repo, branch)]
    return []


def handle(job: Job, app: App, database: Database) -> list[Job]:
    repo = app.repository(job.installation, job.repo)
    checker = Checker(app, database, repo)
    match job:
        case RunFinished():
            return _after_run(job, repo, database)
        case RecheckCommit():
            return [RunFinished(job.installation, job.repo, run) for run in finished_runs(repo, job.sha)]
        case CheckPull():
            checker.check_pull(job.number, job.finished_run)
        case CheckGroup():
            checker.check_group(job.sha, job.finished_run)
        case Command():
            checker.obey(SlashCommand(job.number, job.comment_id, job.login, job.written_at, job.name, job.argument))
    return []
