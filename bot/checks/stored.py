"""The results that workflow runs stored for a commit. Nothing here runs the commit's code or believes a fork."""

import re
from collections.abc import Iterable
from posixpath import basename
from typing import Final

from msgspec import Struct
from msgspec.structs import replace

from bot.errors import InputError
from bot.formats.result import Result
from bot.formats.run import CANDIDATE_PREFIX, UNNAMED, RunRecord, slug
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


def candidate_slug(artifact: Artifact) -> str | None:
    return match[1] if (match := _CANDIDATE.fullmatch(artifact.name)) else None


def _is_head_of(run: Run, pull: PullRequest) -> bool:
    """A maintainer's manual run counts for any PR at its commit; a PR's run counts for that PR's branch alone."""
    if run.head_sha != pull.head.sha:
        return False
    if run.event == "workflow_dispatch":
        return not run.is_fork
    source, head = run.head_repository, pull.head.repo
    is_same_branch = (
        source is not None and head is not None and (source.id, run.head_branch) == (head.id, pull.head.ref)
    )
    return run.event == "pull_request" and is_same_branch


def pulls_of(repo: Repository, run: Run) -> list[PullRequest]:
    """The open PRs that a run is about. Its own `pull_requests` is empty for forks, and its artifact could lie."""
    if run.head_repository is None:
        return []
    head = f"{run.head_repository.full_name.partition('/')[0]}:{run.head_branch}"
    found = [pull for pull in repo.open_pulls(head=head) if _is_head_of(run, pull)]
    if found or run.event != "workflow_dispatch":
        return found
    return [pull for pull in repo.open_pulls() if _is_head_of(run, pull)]  # A fork's commit, pushed here after review.


def finished_runs(repo: Repository, sha: str, known: Run | None = None) -> list[Run]:
    """A run that is still going may have more agents to come. `known` has finished, even if GitHub's list lags."""
    runs = {run.id: run for run in repo.runs(sha)}
    if known and known.head_sha == sha and (known.id not in runs or runs[known.id].status != "completed"):
        runs[known.id] = known
    return [run for run in runs.values() if run.status == "completed" or run is known]


def runs_of(repo: Repository, pull: PullRequest, known: Run | None = None) -> list[Run]:
    return [run for run in finished_runs(repo, pull.head.sha, known) if _is_head_of(run, pull)]


def _open(repo: Repository, name: str, run: Run, artifact: Artifact) -> Submission | None:
    try:
        data = download(repo, artifact)
        if data is None:
            return None
        record, result = unpack(data, f"The result of run {run.id}")
        if slug(record.agent_id) != name or (result and result.report.subject_id != record.agent_id):
            raise InputError(f"The result of run {run.id} is of another agent than its name says.")
    except InputError as error:
        record, result = RunRecord(1, None if name == UNNAMED else name, "", status="error", message=str(error)), None
    return Submission(name, record, result, run.id, basename(run.path.partition("@")[0]), run.is_fork)


def submissions(repo: Repository, runs: Iterable[Run], base_branch: str) -> list[Submission]:
    """Each agent's newest result in these runs. One that was evaluated beats one that was not."""
    stored = [
        (name, run, artifact)
        for run in runs
        for artifact in repo.artifacts(run_id=run.id)
        if (name := candidate_slug(artifact))
    ]
    names = sorted({name for name, _, _ in stored})
    if len(names) > MAX_AGENTS:
        raise InputError(f"This commit has results of {len(names)} agents, over the limit of {MAX_AGENTS}.")
    chosen: dict[str, Submission] = {}
    elsewhere: dict[str, Submission] = {}
    for name, run, artifact in sorted(stored, key=lambda entry: -entry[2].id):
        is_settled = name in chosen and chosen[name].record.status in ("scored", "error")
        is_outdated = name == UNNAMED and any(one.result for one in chosen.values())  # By a re-run that succeeded.
        if not is_settled and not is_outdated and (found := _open(repo, name, run, artifact)):
            (chosen if found.record.base_branch in ("", base_branch) else elsewhere)[name] = found
    if any(one.result for one in chosen.values()) and UNNAMED in chosen and chosen[UNNAMED].record.status != "error":
        del chosen[UNNAMED]
    for name in elsewhere.keys() - chosen.keys():
        message = "Its result was made against another base branch. Push a commit, or close and reopen the PR."
        record = replace(elsewhere[name].record, status="error", message=message)
        chosen[name] = replace(elsewhere[name], record=record, result=None)
    return [chosen[name] for name in sorted(chosen)]
