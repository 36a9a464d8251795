"""From an event to what the Action does about it."""

import re

from msgspec import Struct
from msgspec.structs import replace

from bot.action.settings import Settings
from bot.checks.commands.parse import SlashCommand, command_of_event
from bot.checks.stored import pulls_of
from bot.checks.target import Target, is_on_branch, parse_queue_branch
from bot.errors import InputError
from bot.github.repository import Repository
from bot.github.types import PullRequest, Repo, Run


class MakeBaseline(Struct):
    pass


class Check(Struct):
    """Score this commit, compare it and apply the gate. Only a `pull_request` event has `pull`.

    `is_edit` says that only the PR's title or body changed. `is_outdated` says that the commit is a test merge
    with a base that the PR no longer has.
    """

    target: Target
    has_secrets: bool = True
    pull: PullRequest | None = None
    is_edit: bool = False
    is_outdated: bool = False


class Relay(Struct):
    """Comment from results that other runs stored: after `run` has finished, or on request."""

    pulls: list[PullRequest]
    run: Run | None = None


def _pull_number(settings: Settings) -> int:
    if settings.payload.pull_request:
        return settings.payload.pull_request.number
    number = re.fullmatch(r"refs/pull/(\d+)/merge", settings.ref)
    if number is None:
        raise InputError("Neither the event's payload nor GITHUB_REF names a pull request.")
    return int(number[1])


def _pull_request(settings: Settings, repo: Repository) -> Check | None:
    payload = settings.payload
    present = repo.pull(_pull_number(settings))
    if payload.action == "edited" and present.merged_at:
        return None
    if payload.action == "edited" and present.state == "closed":  # A pass would stand for a while after a reopening.
        raise InputError("This PR is closed, so it was not checked. Reopen it to have it checked.")
    pull = payload.pull_request or present
    is_retargeted = "base" in payload.changes
    if pull.base.ref != present.base.ref:  # A re-run, or a run that had to wait, has the payload of its event.
        pull, is_retargeted = replace(pull, base=present.base), True

    parents = [] if settings.sha == pull.head.sha else repo.parents(settings.sha)
    target, is_outdated = Target.of(pull), False
    if len(parents) == 2:
        tested_base, tested_head = parents
        if payload.pull_request is None:
            target.head_sha = tested_head
        # The test merge's base can be newer than the payload's. After a retargeting, it can still be the old one.
        if is_retargeted or tested_base != pull.base.sha:
            is_outdated = not is_on_branch(repo, tested_base, pull.base.ref, oldest=pull.base.sha)
        if not is_outdated:
            target.base_sha = tested_base

    has_secrets = not pull.is_fork and settings.actor != "dependabot[bot]"
    is_edit = payload.action == "edited" and not is_retargeted
    return Check(target, has_secrets, pull, is_edit, is_outdated)


def _manual(settings: Settings, repo: Repository) -> MakeBaseline | Check:
    known = settings.payload.repository
    if settings.branch == (known.default_branch if known and known.default_branch else repo.default_branch()):
        return MakeBaseline()
    here = Repo(0, settings.repo)
    pulls = pulls_of(repo, Run(0, settings.event, settings.sha, settings.branch, repository=here, head_repository=here))
    if not pulls:
        return MakeBaseline()  # For PRs into this branch.
    return Check(Target.of(pulls[0], repo.merge_base(pulls[0].base.ref, settings.sha)))


def plan(settings: Settings, repo: Repository) -> MakeBaseline | Check | Relay | SlashCommand | None:
    """Return the job that the event calls for. An edit of a merged PR, or a comment that is no command, has none."""
    event, payload = settings.event, settings.payload
    if event in ("push", "schedule"):
        return MakeBaseline()
    if event == "pull_request":
        return _pull_request(settings, repo)
    if event == "workflow_dispatch":
        number = settings.inputs.pr_number
        return Relay([repo.pull(number)]) if number else _manual(settings, repo)
    if event == "merge_group" and (group := payload.merge_group):
        queued = parse_queue_branch(group.head_ref, group.head_sha)
        branch = group.base_ref.removeprefix("refs/heads/")
        return Check(Target(queued.number if queued else None, group.head_sha, branch, group.base_sha, is_group=True))
    if event == "workflow_run" and (run := payload.workflow_run):
        return Relay(pulls_of(repo, run) if run.event == "pull_request" else [], run)
    if event == "issue_comment":
        return command_of_event(payload.action, payload.issue, payload.comment)
    raise InputError(
        f"paretobot does not run on this {event} event. Use push, schedule, pull_request, merge_group or "
        "workflow_dispatch. For forks and commands, `paretobot init` writes a workflow on workflow_run and "
        "issue_comment."
    )
