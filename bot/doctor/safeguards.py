"""Checks what keeps the workflows from wasting calls, spreading secrets or cancelling each other."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from bot.checks.workflows import Workflow
from bot.doctor.findings import Finding, problem, warning
from bot.render.shared.text import listed
from bot.storage.yaml import as_table, read_yaml


def _check_jobs(workflow: Workflow) -> Iterator[Finding]:
    for name, settings in as_table(read_yaml(Path(workflow.path)).get("jobs")).items():
        job, place = as_table(settings), f"{workflow.path}, job {name}"
        if "paretobot" not in str(job):
            continue
        if job.get("secrets") == "inherit":
            yield warning("safeguards", f"{place}: it hands on every secret. List those that the agent needs.")
        if "steps" in job and "timeout-minutes" not in job:
            yield warning("safeguards", f"{place}: it can run for six hours. Add `timeout-minutes`.")
    if workflow.steps and any("--reuse" not in command.arguments for command in workflow.agent_commands):
        yield warning(
            "safeguards",
            f"{workflow.path}: `paretobot run` does not take the baseline's answers, so an unchanged agent can be "
            "asked again, which fails on a fork's PR. `paretobot init --force` writes a job that takes them.",
        )


def _check_groups(workflows: list[Workflow]) -> Iterator[Finding]:
    paths_by_group = defaultdict(list)
    for workflow in workflows:
        document = read_yaml(Path(workflow.path))
        concurrency = document.get("concurrency", "")
        group = str(concurrency.get("group", "") if isinstance(concurrency, dict) else concurrency)
        if group and "github.workflow_ref" not in group:
            name = document.get("name", workflow.path) if "github.workflow" in group else ""
            paths_by_group[group.lower(), str(name)].append(workflow.path)
    for paths in paths_by_group.values():
        if len(paths) > 1:
            yield problem(
                "safeguards",
                f"{listed(paths)} share a concurrency group, so one cancels the other. "
                "Start each group with `${{ github.workflow_ref }}`.",
            )


def check_safeguards(workflows: list[Workflow]) -> Iterator[Finding]:
    """`workflows` are those that run paretobot, or call one that does."""
    for workflow in workflows:
        yield from _check_jobs(workflow)
    yield from _check_groups(workflows)
