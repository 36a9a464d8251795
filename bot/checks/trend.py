"""Reads the default branch's stored baselines, and traces the agent through them."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from threading import local
from typing import Final

from bot.checks.baseline import untrusted_reason
from bot.checks.config import read_branch_config
from bot.errors import ForbiddenError, GitHubError, InputError, RateLimitError
from bot.formats.config import CONFIG_FILE, Config
from bot.formats.run import BASELINE_PREFIX, slug
from bot.formats.standings import Trend, Unreadable
from bot.github.artifacts import download
from bot.github.repository import Repository
from bot.github.types import Artifact
from bot.scoring.standings.stretches import Dated
from bot.scoring.standings.trend import trace
from bot.storage.bundle import unpack

# GitHub allows 100 requests at once, and 900 a minute. The longest trend makes about 200.
_RUNS_AT_ONCE: Final = 8


def _newest_of_each_run(repo: Repository, agent_id: str, branch: str) -> dict[int, Artifact]:
    """Return the branch's baseline artifacts by the id of their run, newest first."""
    newest: dict[int, Artifact] = {}
    for artifact in repo.artifacts(name=BASELINE_PREFIX + slug(agent_id)):
        made_by = artifact.workflow_run
        if made_by and made_by.head_branch == branch and not artifact.expired:
            newest.setdefault(made_by.id, artifact)
    return newest


def _read_run(repo: Repository, branch: str, run_id: int, artifact: Artifact) -> Dated | Unreadable | None:
    """Return None for a run that is not trusted, that scored nothing, or whose artifact has just expired."""
    run = repo.run(run_id)
    if untrusted_reason(run, branch) or run.created_at is None:
        return None
    of_last_attempt = next(iter(repo.in_every_attempt(run, artifact)), artifact)
    try:
        data = download(repo, of_last_attempt)
        if data is None:
            return None
        _, result = unpack(data, f"The result of run {run.id}")
    except (ForbiddenError, RateLimitError):  # These are about the token, and say nothing of this result.
        raise
    except (InputError, GitHubError) as error:
        return Unreadable(run.head_sha, run.created_at, run.id, str(error))
    return Dated(run.head_sha, run.created_at, run.id, result) if result else None


def _read_runs(repo: Repository, agent_id: str, branch: str, limit: int) -> list[Dated | Unreadable]:
    """Return the newest `limit` results, readable or not, oldest first."""
    artifacts = _newest_of_each_run(repo, agent_id, branch)
    of_thread = local()

    def connect() -> None:
        of_thread.repo = Repository(repo.client.for_another_thread(), repo.name, repo.server_url)

    def read(run_id: int) -> Dated | Unreadable | None:
        return _read_run(of_thread.repo, branch, run_id, artifacts[run_id])

    found: list[Dated | Unreadable] = []
    unread = iter(artifacts)
    with ThreadPoolExecutor(_RUNS_AT_ONCE, initializer=connect) as pool:
        while run_ids := list(islice(unread, limit - len(found))):
            found += [run for run in pool.map(read, run_ids) if run]
    return sorted(found, key=lambda run: (run.at, run.run_id))


def _config_of(repo: Repository, branch: str, warn: Callable[[str], None]) -> Config:
    try:
        return read_branch_config(repo, branch)
    except ForbiddenError:
        warn(f"The token may not read {CONFIG_FILE}, so the default [gate] is used. Give it `contents: read`.")
        return Config()


def read_trend(repo: Repository, agent_id: str, limit: int, warn: Callable[[str], None]) -> Trend:
    """Trace the agent's newest `limit` results, and judge them by the default branch's `[gate]`."""
    branch = repo.default_branch()
    runs = _read_runs(repo, agent_id, branch, limit)
    if not runs:
        raise InputError(
            f"{repo.name} has no stored result of agent {agent_id!r} on {branch}. "
            "Run the Action on a push there, or pass the agent's --agent-id."
        )
    history = [run for run in runs if isinstance(run, Dated)]
    unreadable = [run for run in runs if isinstance(run, Unreadable)]
    return trace(repo.name, branch, history, unreadable, _config_of(repo, branch, warn))
