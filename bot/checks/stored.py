"""The results that workflow runs stored for a commit. Nothing here runs the commit's code or believes a fork."""

import re
from collections.abc import Iterable
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from bot.checks.target import Target, has_base
from bot.errors import InputError
from bot.formats.result import Result
from bot.formats.run import CANDIDATE_PREFIX, UNNAMED, RunRecord, slug, usual_name
from bot.github.artifacts import download
from bot.github.repository import Repository
from bot.github.types import Artifact, PullRequest, Run
from bot.storage.bundle import unpack

MAX_AGENTS: Final = 30
_CANDIDATE: Final = re.compile(rf"{CANDIDATE_PREFIX}([a-z0-9_-]{{1,70}})")


class Submission(Struct):
    """One agent's result for one commit, or the record of why there is none."""

    slug: str
    record: RunRecord
    result: Result | None
    run_id: int
    workflow_file: str
    is_from_fork: bool = False


class StoredResult(Struct):
    """An artifact that holds one agent's submission, before it is downloaded."""

    slug: str
    run: Run
    artifact: Artifact


def candidate_slug(artifact: Artifact) -> str | None:
    """Return the agent's slug, if this artifact holds the result of a pull request."""
    match = _CANDIDATE.fullmatch(usual_name(artifact.name))
    return match[1] if match else None


def is_about(run: Run, pull: PullRequest) -> bool:
    """A maintainer's manual run counts for any PR at its commit; a PR's run counts for that PR's branch alone."""
    if run.head_sha != pull.head.sha:
        return False
    if run.event == "workflow_dispatch":
        return not run.is_fork
    if run.event != "pull_request" or run.head_repository is None or pull.head.repo is None:
        return False
    return run.head_repository.id == pull.head.repo.id and run.head_branch == pull.head.ref


def pulls_of(repo: Repository, run: Run) -> list[PullRequest]:
    """Return the open PRs that a run is about. Its `pull_requests` is empty for forks, and its artifact could lie."""
    if run.head_repository is None:
        return []
    owner = run.head_repository.full_name.partition("/")[0]
    found = [pull for pull in repo.open_pulls(head=f"{owner}:{run.head_branch}") if is_about(run, pull)]
    if found or run.event != "workflow_dispatch":
        return found
    return [pull for pull in repo.open_pulls() if is_about(run, pull)]  # A fork's commit, pushed here after review.


def finished_runs(repo: Repository, sha: str, known: Run | None = None) -> list[Run]:
    """Return a commit's finished runs, as one that is still going may have more agents to come.

    `known` is a run that the caller knows to have finished, even if GitHub's list lags.
    """
    runs = {run.id: run for run in repo.runs(sha) if run.status == "completed"}
    if known and known.head_sha == sha:
        runs.setdefault(known.id, known)
    return list(runs.values())


def runs_of(repo: Repository, pull: PullRequest, known: Run | None = None) -> list[Run]:
    """Return the finished runs whose results count for the PR's head."""
    return [run for run in finished_runs(repo, pull.head.sha, known) if is_about(run, pull)]


def stored_results(repo: Repository, runs: Iterable[Run]) -> list[StoredResult]:
    """List what these runs stored about a pull request, newest first."""
    found = []
    for run in runs:
        for artifact in repo.artifacts(run_id=run.id):
            if name := candidate_slug(artifact):
                found.append(StoredResult(name, run, artifact))
    return sorted(found, key=lambda stored: stored.artifact.recency, reverse=True)


def _open(repo: Repository, stored: StoredResult) -> Submission | None:
    """Return what the artifact holds, or None if it has expired. Damage gives a submission that is an error."""
    name, run = stored.slug, stored.run
    try:
        data = download(repo, stored.artifact)
        if data is None:
            return None
        record, result = unpack(data, f"The result of run {run.id}", is_candidate=True)
        if slug(record.agent_id) != name or (result and result.report.subject_id != record.agent_id):
            raise InputError(f"The result of run {run.id} is of another agent than its name says.")
    except InputError as error:
        agent_id = None if name == UNNAMED else name
        record, result = RunRecord(1, agent_id, "", status="error", message=str(error)), None
    return Submission(name, record, result, run.id, run.workflow_file, run.is_fork)


def _choose(repo: Repository, newest_first: list[StoredResult], target: Target) -> Submission | None:
    """Pick one agent's newest submission. One that was evaluated beats a newer one that was not."""
    not_evaluated = for_another_base = None
    for stored in newest_first:
        submission = _open(repo, stored)
        if submission is None:
            continue
        if not has_base(repo, target, submission.record, stored.run):
            for_another_base = for_another_base or submission
        elif submission.record.status in ("scored", "error"):
            return submission
        else:
            not_evaluated = not_evaluated or submission
    if not_evaluated or for_another_base is None:
        return not_evaluated
    message = "Its result was made against another base than the PR now has. Push a commit, or close and reopen the PR."
    record = replace(for_another_base.record, status="error", message=message)
    return replace(for_another_base, record=record, result=None)


def _is_superseded(unnamed: Submission, named: list[Submission], newest_first: list[str]) -> bool:
    """Say whether a run that ended before it could name its agent has since been made good by one with a result."""
    scored = [submission.slug for submission in named if submission.result]
    if unnamed.record.status != "error":
        return bool(scored)
    return any(newest_first.index(name) < newest_first.index(UNNAMED) for name in scored)


def submissions(repo: Repository, runs: Iterable[Run], target: Target) -> list[Submission]:
    """Return each agent's submission in these runs, in order of name."""
    by_name: dict[str, list[StoredResult]] = {}
    for stored in stored_results(repo, runs):
        by_name.setdefault(stored.slug, []).append(stored)
    if len(by_name) > MAX_AGENTS:
        raise InputError(f"This commit has results of {len(by_name)} agents, over the limit of {MAX_AGENTS}.")

    chosen = {}
    for name in sorted(by_name):
        if submission := _choose(repo, by_name[name], target):
            chosen[name] = submission
    named = [submission for name, submission in chosen.items() if name != UNNAMED]
    if UNNAMED in chosen and _is_superseded(chosen[UNNAMED], named, list(by_name)):
        return named
    return list(chosen.values())


def _of_the_only_agent(found: list[StoredResult]) -> list[StoredResult]:
    """Return the results that must be a nameless step's own. There are none where they could be another step's."""
    named = [stored for stored in found if stored.slug != UNNAMED]
    if len({stored.slug for stored in named}) > 1:
        return []
    runs_with_a_nameless_step = {stored.run.id for stored in found if stored.slug == UNNAMED}
    return [stored for stored in named if stored.run.id not in runs_with_a_nameless_step]


def newest_scored(repo: Repository, runs: Iterable[Run], target: Target, name: str | None) -> Submission | None:
    """Return the newest submission with answers for the target's base: the named agent's, or else the only agent's."""
    found = stored_results(repo, runs)
    wanted = [stored for stored in found if stored.slug == name] if name else _of_the_only_agent(found)
    for stored in wanted:
        submission = _open(repo, stored)
        if submission and submission.result and has_base(repo, target, submission.record, stored.run):
            return submission
    return None
