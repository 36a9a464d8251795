"""Runs every check in turn. A problem ends only the checks that depend on it."""

import os
from collections.abc import Iterator
from pathlib import Path

from bot.checks.workflows import WORKFLOWS_FOLDER, Workflow
from bot.doctor.agent import check_agent
from bot.doctor.checkout import benchmark_of, is_companion, read_workflows, scoring_steps
from bot.doctor.files import check_benchmark, check_config
from bot.doctor.findings import Finding, failure, guarded, ok, or_else, problem, warning
from bot.doctor.remote import check_access, check_baseline, check_policies, check_states
from bot.doctor.safeguards import check_safeguards
from bot.doctor.steps import check_steps
from bot.doctor.triggers import check_triggers
from bot.errors import InputError, ParetobotError
from bot.git import git, origin_name
from bot.github.login import connect, server_url
from bot.github.repository import Repository


def _open_repository(repo_name: str | None) -> Repository:
    name = repo_name or origin_name()
    if name is None:
        raise InputError("This folder has no `origin` on GitHub. Name the repository: paretobot doctor OWNER/REPO")
    client = connect(os.environ, max_wait=0)
    return Repository(client, name, server_url(client.api_url))


def _scoring(workflows: list[Workflow]) -> list[Workflow]:
    return [workflow for workflow in workflows if workflow.steps and not is_companion(workflow)]


def _ours(workflows: list[Workflow]) -> list[Workflow]:
    return [workflow for workflow in workflows if workflow.steps or "paretobot" in workflow.path]


def _check_checkout(workflows: list[Workflow], branch: str | None) -> Iterator[Finding]:
    benchmarks = {benchmark_of(step) for step in scoring_steps(workflows)} or {benchmark_of(None)}
    for benchmark in sorted(benchmarks):
        yield from guarded("benchmark", check_benchmark(benchmark))
    yield from guarded("config", check_config())
    scoring = _scoring(workflows)
    if not scoring:
        yield problem("workflows", f"Nothing in {WORKFLOWS_FOLDER} scores an agent. Run `paretobot init`.")
        return
    all_is_well = ok("triggers", "Pushes, PRs, changes of base and manual runs all start paretobot.")
    yield from or_else(check_triggers(scoring, workflows, branch), all_is_well)
    yield from check_steps(_ours(workflows))
    all_is_well = ok("safeguards", "Jobs have time limits, hand on only named secrets, and cancel no other workflow.")
    yield from or_else(check_safeguards(_ours(workflows)), all_is_well)


def _check_github(repo: Repository, workflows: list[Workflow], branch: str) -> Iterator[Finding]:
    yield from guarded("workflows", check_states(repo, _ours(workflows), branch))
    for workflow in _ours(workflows):
        yield from guarded("workflows", check_policies(repo, workflow))
    for workflow in _scoring(workflows):
        for step in workflow.steps:
            yield from guarded("baseline", check_baseline(repo, branch, workflow, step))


def examine(repo_name: str | None, agent: str | None, prompt: str | None) -> Iterator[Finding]:
    """Check the set-up in the working directory. Without `repo_name`, the repository is the checkout's origin."""
    if git(Path(), "rev-parse", "--show-prefix"):
        raise InputError("This is a subfolder of a repository, and workflows start at its root. Run it there.")
    workflows, unreadable = read_workflows()
    repo, branch = None, None
    access: list[Finding] = []
    try:
        repo = _open_repository(repo_name)
        branch = repo.default_branch()
    except ParetobotError as error:
        access.append(failure("token", error))
    else:
        access.append(ok("token", f"It can read {repo.name}, whose default branch is {branch}."))
        access.extend(guarded("token", check_access(repo, branch)))
    yield from access
    yield from unreadable
    yield from _check_checkout(workflows, branch)
    if repo and branch and all(finding.level == "ok" for finding in access):
        yield from _check_github(repo, workflows, branch)
    else:
        yield warning("baseline", "It was not looked for, nor were the workflows on GitHub. Fix the access above.")
    yield from guarded("agent", check_agent(workflows, agent, prompt))
