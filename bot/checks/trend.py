"""The default branch's stored baselines, oldest first."""

from collections.abc import Callable

from bot.checks.baseline import untrusted_reason
from bot.errors import InputError
from bot.formats.run import BASELINE_PREFIX, slug
from bot.formats.standings import Trend
from bot.github.artifacts import download
from bot.github.repository import Repository
from bot.scoring.drift import Dated, trace
from bot.storage.bundle import unpack


def read_trend(repo: Repository, agent_id: str, limit: int, warn: Callable[[str], None]) -> Trend:
    branch = repo.default_branch()
    found: dict[int, Dated] = {}
    for artifact in repo.artifacts(name=BASELINE_PREFIX + slug(agent_id)):
        made_by = artifact.workflow_run
        if artifact.expired or made_by is None or made_by.head_branch != branch or made_by.id in found:
            continue
        run = repo.run(made_by.id)
        if untrusted_reason(run, branch):
            continue
        newest = next(iter(repo.in_every_attempt(run, artifact)), artifact)
        try:
            data = download(repo, newest)
            result = unpack(data, f"The result of run {run.id}")[1] if data else None
        except InputError as error:
            warn(f"Passed over: {error}")
            continue
        if result and run.created_at:
            found[run.id] = Dated(run.head_sha, run.created_at, run.id, result)
        if len(found) == limit:
            break
    if not found:
        raise InputError(
            f"{repo.name} has no stored result of agent {agent_id!r} on {branch}. "
            "Run the Action on a push there, or pass the agent's --agent-id."
        )
    return trace(repo.name, branch, sorted(found.values(), key=lambda dated: (dated.at, dated.run_id)))
