"""The bot's units of work, and which delivery calls for which.

A job says where to look, not what to do: each one reads GitHub's present state, so repeats and reordering are harmless.
Queued jobs outlive an upgrade as JSON, so a field may be added with a default, but never removed or renamed.
"""

from datetime import datetime
from typing import Final

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from bot.checks.commands.parse import command_of_event
from bot.github.types import Comment, Issue, PullRequest, Repo, Run

EVENTS: Final = ("workflow_run", "pull_request", "issue_comment", "check_run", "check_suite")


class _Job(Struct, tag=True):
    installation: int
    repo: str


class RunFinished(_Job):
    """A workflow run has ended. Find out which checks its artifacts bear on."""

    run: Run


class RecheckCommit(_Job):
    """Someone asked GitHub to re-run a check. Go through the commit's finished runs again."""

    sha: str


class CheckPull(_Job):
    """Update a PR's check and comments. `finished_run` is known to be complete, even if GitHub's listing lags.

    `former_head` is the commit that a push took the PR away from.
    """

    number: int
    finished_run: Run | None = None
    former_head: str | None = None


class CheckCommit(_Job):
    """Update a commit's check from all the open PRs that have it as their head."""

    sha: str
    finished_run: Run | None = None


class CheckGroup(_Job):
    """Update the check on a merge queue's commit."""

    sha: str
    finished_run: Run | None = None


class Command(_Job):
    """Someone wrote `/paretobot NAME ARGUMENT` on a PR. Their permission has not been checked yet."""

    number: int
    comment_id: int
    login: str
    written_at: datetime
    name: str
    argument: str


Job = RunFinished | RecheckCommit | CheckPull | CheckCommit | CheckGroup | Command


def partition(job: Job) -> str:
    """Jobs with the same key run one at a time, in order."""
    if isinstance(job, CheckPull | Command):
        return f"{job.repo}#{job.number}"
    if isinstance(job, RunFinished):
        return f"{job.repo}/run/{job.run.id}"
    return f"{job.repo}@{job.sha}"


class _Installation(Struct):
    id: int


class _Check(Struct):
    head_sha: str


class _Payload(Struct):
    action: str = ""
    before: str | None = None
    installation: _Installation | None = None
    repository: Repo | None = None
    workflow_run: Run | None = None
    pull_request: PullRequest | None = None
    issue: Issue | None = None
    comment: Comment | None = None
    check_run: _Check | None = None
    check_suite: _Check | None = None
    changes: dict[str, msgspec.Raw] = {}


def route(event: str, body: bytes) -> Job | None:
    """The job that a delivery calls for, if any. A body that is not this event's payload raises msgspec's errors."""
    if event not in EVENTS:
        return None
    payload = msgspec.json.decode(body, type=_Payload)
    if payload.installation is None or payload.repository is None:
        return None
    installation, repo = payload.installation.id, payload.repository.full_name
    match event, payload.action:
        case "workflow_run", "completed" if payload.workflow_run:
            return RunFinished(installation, repo, payload.workflow_run)
        case "pull_request", "opened" | "synchronize" | "reopened" | "closed" if payload.pull_request:
            return CheckPull(installation, repo, payload.pull_request.number, former_head=payload.before)
        case "pull_request", "edited" if payload.pull_request and "base" in payload.changes:
            return CheckPull(installation, repo, payload.pull_request.number)
        case "issue_comment", action if command := command_of_event(action, payload.issue, payload.comment):
            return Command(installation, repo, **asdict(command))
        case "check_run" | "check_suite", "rerequested" if check := payload.check_run or payload.check_suite:
            return RecheckCommit(installation, repo, check.head_sha)
    return None
