"""The bot's units of work, and which delivery calls for which.

A job says where to look, not what to do: each one reads GitHub's present state, so repeats and reordering are harmless.
Queued jobs outlive an upgrade as JSON, so a field may be added with a default, but never removed or renamed.
"""

import re
from datetime import datetime
from typing import Final

import msgspec
from msgspec import Struct

from bot.github.types import Comment, PullRequest, Repo, Run

EVENTS: Final = ("workflow_run", "pull_request", "issue_comment", "check_run", "check_suite")
_COMMAND: Final = re.compile(r"\s*/paretobot(?:[ \t]+(\S+)[ \t]*([^\r\n]*))?(?:\s|$)", re.IGNORECASE)


class _Job(Struct, tag=True):
    installation: int
    repo: str


class RunFinished(_Job):
    run: Run


class RecheckCommit(_Job):
    sha: str


class CheckPull(_Job):
    """`finished_run` is known to be complete, even if GitHub's listing lags."""

    number: int
    finished_run: Run | None = None


class CheckGroup(_Job):
    sha: str
    finished_run: Run | None = None


class Command(_Job):
    number: int
    comment_id: int
    login: str
    written_at: datetime
    name: str
    argument: str


Job = RunFinished | RecheckCommit | CheckPull | CheckGroup | Command


def partition(job: Job) -> str:
    """Jobs with the same key run one at a time, in order."""
    if isinstance(job, CheckPull | Command):
        return f"{job.repo}#{job.number}"
    return f"{job.repo}/run/{job.run.id}" if isinstance(job, RunFinished) else f"{job.repo}@{job.sha}"


class _Installation(Struct):
    id: int


class _Issue(Struct):
    number: int
    pull_request: dict[str, msgspec.Raw] | None = None


class _Check(Struct):
    head_sha: str


class _Payload(Struct):
    action: str = ""
    installation: _Installation | None = None
    repository: Repo | None = None
    workflow_run: Run | None = None
    pull_request: PullRequest | None = None
    issue: _Issue | None = None
    comment: Comment | None = None
    check_run: _Check | None = None
    check_suite: _Check | None = None
    changes: dict[str, msgspec.Raw] = {}


def _command(installation: int, repo: str, issue: _Issue, comment: Comment) -> Command | None:
    match, user = _COMMAND.match(comment.body or ""), comment.user
    if not (match and user and comment.created_at) or user.type == "Bot" or issue.pull_request is None:
        return None
    name, argument = (match[1] or "help").lower()[:40], (match[2] or "").strip()[:500]
    return Command(installation, repo, issue.number, comment.id, user.login, comment.created_at, name, argument)


def route(event: str, body: bytes) -> Job | None:
    """Raises msgspec's errors for a body that is not this event's payload."""
    if event not in EVENTS:
        return None
    payload = msgspec.json.decode(body, type=_Payload)
    if payload.installation is None or payload.repository is None:
        return None
    where = payload.installation.id, payload.repository.full_name
    match event, payload.action:
        case "workflow_run", "completed" if payload.workflow_run:
            return RunFinished(*where, payload.workflow_run)
        case "pull_request", "synchronize" | "reopened" if payload.pull_request:
            return CheckPull(*where, payload.pull_request.number)
        case "pull_request", "edited" if payload.pull_request and "base" in payload.changes:
            return CheckPull(*where, payload.pull_request.number)
        case "issue_comment", "created" if payload.issue and payload.comment:
            return _command(*where, payload.issue, payload.comment)
        case "check_run" | "check_suite", "rerequested" if check := payload.check_run or payload.check_suite:
            return RecheckCommit(*where, check.head_sha)
    return None
