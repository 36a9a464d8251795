"""Checks the events that start the workflows."""

import re
from collections.abc import Iterator
from typing import Final

from bot.checks.workflows import Workflow
from bot.doctor.checkout import leaves_gate_to_app
from bot.doctor.findings import Finding, problem, warning

_PR_TYPES: Final = ("opened", "synchronize", "reopened", "edited")
_WILDCARDS: Final = {"**": ".*", "*": "[^/]*"}


def _filter_values(workflow: Workflow, event: str, key: str) -> list[str]:
    """Return what an event lists under a key such as `branches`. A single value needs no list."""
    settings = workflow.triggers.get(event)
    value = settings.get(key, []) if isinstance(settings, dict) else []
    return [str(item) for item in value] if isinstance(value, list) else [str(value)]


def _selects(patterns: list[str], branch: str) -> bool:
    """Follow GitHub's filters, in which the last pattern that matches decides and `!` excludes."""
    is_selected = False
    for pattern in patterns:
        parts = re.findall(r"\*\*|\\.|.", pattern.removeprefix("!"))
        # `?`, `+`, brackets and backslashes mean in a filter what they mean in a regular expression.
        regex = "".join(part if part[0] in "?+[]-\\" else _WILDCARDS.get(part, re.escape(part)) for part in parts)
        try:
            if re.fullmatch(regex, branch):
                is_selected = not pattern.startswith("!")
        except re.error:
            continue
    return is_selected


def _runs_on(workflow: Workflow, event: str, branch: str | None) -> bool:
    """Without the branch's name, any filter of branches is taken to allow it."""
    if event not in workflow.triggers:
        return False
    if wanted := _filter_values(workflow, event, "branches"):
        return branch is None or _selects(wanted, branch)
    if unwanted := _filter_values(workflow, event, "branches-ignore"):
        return branch is None or not _selects(unwanted, branch)
    return not (_filter_values(workflow, event, "tags") or _filter_values(workflow, event, "tags-ignore"))


def _check_pull_request(workflow: Workflow) -> Iterator[Finding]:
    types = _filter_values(workflow, "pull_request", "types") or ["opened", "synchronize", "reopened"]
    if missing := [name for name in _PR_TYPES if name not in types]:
        yield problem(
            "triggers",
            f"{workflow.path} does not run when a PR is {' or '.join(missing).replace('synchronize', 'pushed to')}, "
            f"so an outdated check can stand. Under `pull_request:`, write `types: [{', '.join(_PR_TYPES)}]`.",
        )
    if _filter_values(workflow, "pull_request", "paths") or _filter_values(workflow, "pull_request", "paths-ignore"):
        yield warning(
            "triggers",
            f"{workflow.path} filters PRs by path, which leaves a required check pending. Remove the filter.",
        )


def check_triggers(scoring: list[Workflow], everything: list[Workflow], branch: str | None) -> Iterator[Finding]:
    """`scoring` holds the workflows that score the agent, and `branch` is the default branch, where it is known."""
    for event, loss in (("push", "no baseline is made"), ("pull_request", "no PR is checked")):
        if not any(_runs_on(workflow, event, branch) for workflow in scoring):
            yield problem(
                "triggers",
                f"paretobot does not run on `{event}` for {branch or 'the default branch'}, so {loss}. "
                f"Add the event under `on:` in {scoring[0].path}, with that branch among any `branches`.",
            )
    for workflow in scoring:
        if "pull_request" in workflow.triggers:
            yield from _check_pull_request(workflow)
        if "schedule" in workflow.triggers and {"push", "pull_request"} & set(workflow.triggers):
            yield warning(
                "triggers",
                f"{workflow.path} has a `schedule`, so GitHub disables all of it once a public repository is idle for "
                "60 days. Move the schedule to a file of its own, as `paretobot init --force` does.",
            )
    if not any("workflow_dispatch" in workflow.triggers for workflow in scoring):
        yield warning(
            "triggers",
            f"Nobody can renew the baseline by hand. Add `workflow_dispatch:` under `on:` in {scoring[0].path}.",
        )
    if not all(leaves_gate_to_app(step) for workflow in scoring for step in workflow.steps):
        yield from _check_companion(everything)


def _check_companion(workflows: list[Workflow]) -> Iterator[Finding]:
    losses = {"issue_comment": "`/paretobot accept` does nothing", "workflow_run": "a fork's PR gets no comment"}
    for event, loss in losses.items():
        if not any(workflow.steps and event in workflow.triggers for workflow in workflows):
            yield warning(
                "triggers",
                f"paretobot does not run on `{event}`, so {loss}. Add the paretobot-comment.yml of `paretobot init`.",
            )
