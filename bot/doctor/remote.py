"""Checks what is on GitHub: the token's access, the workflows' states and policies, and the baseline. It only reads."""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from posixpath import basename
from typing import Final

from bot.checks.baseline import find_baseline
from bot.checks.workflows import Step, Workflow
from bot.doctor.checkout import inputs_of, is_expression
from bot.doctor.findings import Finding, ok, problem, warning
from bot.errors import ForbiddenError, NotFoundError
from bot.formats.base import DEFAULT_AGENT_ID
from bot.formats.run import BASELINE_PREFIX, slug, usual_name
from bot.github.policies import active_policies
from bot.github.repository import Repository
from bot.render.shared.context import BaselineRun
from bot.render.shared.text import counted
from bot.scoring.compare.outcome import NoBaseline

_SOON_DAYS: Final = 14
_TRIAGE_EVENT: Final = "pull_request_target"


def check_access(repo: Repository, branch: str) -> Iterator[Finding]:
    reads: dict[str, Callable[[], object]] = {
        "Pull requests": lambda: next(repo.open_pulls(), None),
        "Contents": lambda: next(repo.log(branch), None),
        "Actions": repo.workflow_states,
    }
    for permission, read in reads.items():
        try:
            read()
        except (ForbiddenError, NotFoundError) as error:
            yield problem("token", f"It cannot read {permission}. Give it that permission. {error}")
        else:
            yield ok("token", f"It can read {permission}.")


def check_states(repo: Repository, workflows: list[Workflow], branch: str) -> Iterator[Finding]:
    states = repo.workflow_states()
    for workflow in workflows:
        state = states.get(workflow.path, "deleted")
        if state == "active":
            yield ok("workflows", f"{workflow.path} is active on GitHub.")
        elif state == "deleted":
            yield problem("workflows", f"GitHub does not have {workflow.path}. Commit it, and push it to {branch}.")
        else:
            yield problem(
                "workflows",
                f"{workflow.path} is off on GitHub ({state}). Run `gh workflow enable {basename(workflow.path)}`.",
            )


def check_policies(repo: Repository, workflow: Workflow) -> Iterator[Finding]:
    """Check that a workflow on `pull_request_target` may start. In a public repository, a policy must allow that."""
    if _TRIAGE_EVENT not in workflow.triggers:
        return
    is_blocked_by_default = repo.server_url == "https://github.com" and repo.is_public()
    default = f"GitHub blocks `{_TRIAGE_EVENT}` in a public repository"
    fix = f"An admin must allow that event for {workflow.path}, under Settings, Actions, Policies."
    try:
        policies = [policy for policy in active_policies(repo) if policy.covers(workflow.path)]
    except (ForbiddenError, NotFoundError):
        if is_blocked_by_default:
            yield warning("workflows", f"{default}, and this token cannot see whether it is allowed here. {fix}")
        return
    if blocking := [policy.name for policy in policies if policy.allows(_TRIAGE_EVENT) is False]:
        yield problem("workflows", f"The policy {blocking[0]!r} blocks `{_TRIAGE_EVENT}`. {fix}")
    elif is_blocked_by_default and not any(policy.allows(_TRIAGE_EVENT) for policy in policies):
        yield problem("workflows", f"{default}. {fix}")
    else:
        yield ok("workflows", f"`{_TRIAGE_EVENT}` may start {workflow.path}.")


def _possible_slugs(repo: Repository, inputs: dict[str, str]) -> Iterator[str]:
    """Yield the agent's slug. Where only a run can tell its id, go on to those of the stored baselines."""
    agent_id = inputs.get("agent-id", "")
    if not is_expression(agent_id):
        yield slug(agent_id or DEFAULT_AGENT_ID)
    if is_expression(agent_id) or (not agent_id and inputs.get("proposals")):
        names = {usual_name(artifact.name) for artifact in repo.artifacts() if not artifact.expired}
        yield from sorted(name.removeprefix(BASELINE_PREFIX) for name in names if name.startswith(BASELINE_PREFIX))


def _describe_baseline(repo: Repository, source: BaselineRun, renewal: str) -> Finding:
    found = f"{source.artifact_name} is from {repo.run_url(source.run.run_id)}"
    if source.distance:
        found += f", {counted(source.distance, 'commit')} behind the head"
    artifacts = repo.artifacts(run_id=source.run.run_id, name=source.artifact_name)
    expires_at = artifacts[0].expires_at if artifacts else None
    if expires_at is None:
        return ok("baseline", f"{found}. GitHub gives no date of expiry.")
    found += f", and expires on {expires_at:%Y-%m-%d}."
    if (expires_at - datetime.now(UTC)).days < _SOON_DAYS:
        return warning("baseline", f"{found} To renew it, {renewal}.")
    return ok("baseline", found)


def check_baseline(repo: Repository, branch: str, workflow: Workflow, step: Step) -> Iterator[Finding]:
    inputs = inputs_of(step)
    if inputs.get("baseline"):
        yield ok("baseline", f"It is the file {inputs['baseline']}, which does not expire.")
        return
    renewal = f"push to {branch}"
    if "workflow_dispatch" in workflow.triggers:
        renewal += f", or run `gh workflow run {basename(workflow.path)}`"
    head = next(repo.log(branch))
    causes = []
    for name in _possible_slugs(repo, inputs):
        baseline = find_baseline(repo, name, branch, head)
        if isinstance(baseline.found, NoBaseline):
            causes.append(baseline.found.cause)
        elif baseline.source:
            yield _describe_baseline(repo, baseline.source, renewal)
            return
    cause = causes[0] if causes else f"No run on {branch} has stored one."
    yield problem("baseline", f"{cause} To make a baseline, {renewal}.")
