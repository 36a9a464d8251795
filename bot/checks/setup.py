"""Finds out whether a base branch has ever run paretobot, and so whether a missing baseline may pass."""

from contextlib import suppress
from itertools import islice
from typing import Final

from bot.checks.workflows import read_paretobot_workflows
from bot.errors import GitHubError, InputError
from bot.formats.run import BASELINE_PREFIX, usual_name
from bot.github.artifacts import download
from bot.github.repository import Repository
from bot.github.types import Artifact
from bot.render.shared.context import BaseSetup
from bot.storage.bundle import unpack

# Artifacts cannot be listed by prefix. A workflow's token may make 1,000 requests an hour, and this takes 100.
_MOST_ARTIFACTS_TO_RULE_OUT: Final = 10_000
_MOST_ARTIFACTS_FOR_ADVICE: Final = 300
_MOST_AGENTS_NAMED: Final = 3


def _baseline_artifacts(repo: Repository, branches: set[str], most: int) -> tuple[list[Artifact], bool]:
    """Return the branches' baseline artifacts among the first `most` of all, and whether there are no others."""
    listed = list(islice(repo.all_artifacts(), most))
    baselines = [
        artifact
        for artifact in listed
        if artifact.name.startswith(BASELINE_PREFIX)
        and artifact.workflow_run is not None
        and artifact.workflow_run.head_branch in branches
    ]
    return sorted(baselines, key=lambda artifact: artifact.recency, reverse=True), len(listed) < most


def _other_agent_ids(repo: Repository, baselines: list[Artifact], slug: str) -> list[str]:
    """An artifact's name holds only a slug, so the id that a user must type is read from inside it."""
    newest_of_each: dict[str, Artifact] = {}
    for artifact in baselines:
        if not artifact.expired and usual_name(artifact.name) != BASELINE_PREFIX + slug:
            newest_of_each.setdefault(usual_name(artifact.name), artifact)
    agent_ids = []
    for artifact in islice(newest_of_each.values(), _MOST_AGENTS_NAMED):
        with suppress(InputError):  # A damaged baseline is not one to point to.
            data = download(repo, artifact)
            if data and (agent_id := unpack(data, artifact.name)[0].agent_id):
                agent_ids.append(agent_id)
    return agent_ids


def _inspect(repo: Repository, base_branch: str, slug: str, action_repo: str) -> BaseSetup:
    default_branch = repo.default_branch()
    workflows = read_paretobot_workflows(repo, base_branch, action_repo)
    most = _MOST_ARTIFACTS_FOR_ADVICE if workflows else _MOST_ARTIFACTS_TO_RULE_OUT
    baselines, has_seen_all = _baseline_artifacts(repo, {base_branch, default_branch}, most)
    owner = repo.name.partition("/")[0]
    is_stacked = base_branch != default_branch and any(repo.open_pulls(head=f"{owner}:{base_branch}"))
    return BaseSetup(
        is_set_up=bool(workflows or baselines) or not has_seen_all,
        baseline_branch=default_branch if is_stacked else base_branch,
        has_manual_trigger=any("workflow_dispatch" in workflow.triggers for workflow in workflows),
        other_agent_ids=_other_agent_ids(repo, baselines, slug),
    )


def inspect_base(repo: Repository, base_branch: str, slug: str, action_repo: str = "") -> BaseSetup:
    """A base is set up if it has a baseline artifact of any agent, expired or not, or a workflow that runs paretobot.

    Where that cannot be read, it counts as set up, so that the doubt fails the check.
    """
    try:
        return _inspect(repo, base_branch, slug, action_repo)
    except (GitHubError, InputError):
        return BaseSetup(is_set_up=True, baseline_branch=base_branch)
