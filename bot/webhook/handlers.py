"""Does one job, and returns the jobs that follow from it."""

from bot.checks.baseline import untrusted_reason
from bot.checks.commands.parse import SlashCommand
from bot.checks.relay import should_store_a_result
from bot.checks.stored import candidate_slug, finished_runs, pulls_of
from bot.checks.target import find_group
from bot.errors import RateLimitError
from bot.formats.run import BASELINE_PREFIX
from bot.github.app import App, HeldError
from bot.github.repository import Repository
from bot.webhook.checks import Checker
from bot.webhook.database import Database
from bot.webhook.jobs import CheckCommit, CheckGroup, CheckPull, Command, Job, RecheckCommit, RunFinished


def _after_baseline(job: RunFinished, repo: Repository, database: Database) -> list[Job]:
    """Check each PR that waited for this baseline. Any PR may fall back on the default branch's."""
    branch = job.run.head_branch
    waiting = database.waiting(job.repo)
    numbers = [number for number, base_branch in waiting.items() if base_branch == branch]
    if len(numbers) < len(waiting) and branch == repo.default_branch():
        numbers = list(waiting)
    return [CheckPull(job.installation, job.repo, number) for number in numbers]


def _after_run(job: RunFinished, repo: Repository, database: Database) -> list[Job]:
    """A new result calls for a check of its commit, and so does a run that should have stored one."""
    run = job.run
    artifacts = repo.artifacts(run_id=run.id)
    has_result = any(candidate_slug(artifact) for artifact in artifacts)
    if group := find_group([run]):
        is_ours = has_result or should_store_a_result(repo, run, group.base_branch)
        return [CheckGroup(job.installation, job.repo, run.head_sha, run)] if is_ours else []
    if has_result or run.event == "pull_request":
        return [
            CheckPull(job.installation, job.repo, pull.number, run)
            for pull in pulls_of(repo, run)
            if has_result or should_store_a_result(repo, run, pull.base.ref)
        ]
    has_baseline = any(artifact.name.startswith(BASELINE_PREFIX) for artifact in artifacts)
    if has_baseline and not untrusted_reason(run, run.head_branch or ""):
        return _after_baseline(job, repo, database)
    return []


def _do(job: Job, app: App, database: Database) -> list[Job]:
    repo = app.repository(job.installation, job.repo)
    checker = Checker(app, database, repo)
    match job:
        case RunFinished():
            return _after_run(job, repo, database)
        case RecheckCommit():
            return [RunFinished(job.installation, job.repo, run) for run in finished_runs(repo, job.sha)]
        case CheckPull():
            commits = checker.check_pull(job.number, job.finished_run)
            if job.former_head:
                commits.append(job.former_head)
            return [CheckCommit(job.installation, job.repo, sha, job.finished_run) for sha in commits]
        case CheckCommit():
            checker.check_commit(job.sha, job.finished_run)
        case CheckGroup():
            checker.check_group(job.sha, job.finished_run)
        case Command():
            command = SlashCommand(job.number, job.comment_id, job.login, job.written_at, job.name, job.argument)
            return [CheckCommit(job.installation, job.repo, sha) for sha in checker.obey(command)]
    return []


def handle(job: Job, app: App, database: Database) -> list[Job]:
    """Do the job, unless its installation is waiting out a rate limit. Other replicas learn of one by the database."""
    seconds_held = database.seconds_held(job.installation)
    if seconds_held:
        raise HeldError(wait_seconds=seconds_held)
    try:
        return _do(job, app, database)
    except RateLimitError as error:
        if not isinstance(error, HeldError):
            database.hold(job.installation, error.wait_seconds)
        raise
