"""Does one job, and returns the jobs that follow from it."""

from bot.checks.baseline import untrusted_reason
from bot.checks.stored import candidate_slug, finished_runs, pulls_of
from bot.formats.run import BASELINE_PREFIX
from bot.github.app import App
from bot.github.repository import Repository
from bot.github.types import Run
from bot.webhook.checks import Checker
from bot.webhook.commands import obey
from bot.webhook.database import Database
from bot.webhook.jobs import CheckGroup, CheckPull, Command, Job, RecheckCommit, RunFinished


def _after_run(job: Job, run: Run, repo: Repository, database: Database) -> list[Job]:
    where, branch = (job.installation, job.repo), run.head_branch or ""
    artifacts = repo.artifacts(run_id=run.id)
    if any(map(candidate_slug, artifacts)):
        if run.event == "merge_group":
            return [CheckGroup(*where, run.head_sha, run)]
        return [CheckPull(*where, pull.number, run) for pull in pulls_of(repo, run)]
    if any(artifact.name.startswith(BASELINE_PREFIX) for artifact in artifacts) and not untrusted_reason(run, branch):
        return [CheckPull(*where, number) for number in database.waiting(job.repo, branch)]
    return []


def handle(job: Job, app: App, database: Database) -> list[Job]:
    repo = app.repository(job.installation, job.repo)
    checker = Checker(app, database, repo)
    match job:
        case RunFinished():
            return _after_run(job, job.run, repo, database)
        case RecheckCommit():
            return [RunFinished(job.installation, job.repo, run) for run in finished_runs(repo, job.sha)]
        case CheckPull():
            checker.check_pull(job.number, job.finished_run)
        case CheckGroup():
            checker.check_group(job.sha, job.finished_run)
        case Command():
            obey(job, repo, checker, database)
    return []
