"""Checks each step that runs paretobot: where the Action is, its permissions and its inputs."""

from collections.abc import Iterator
from pathlib import Path

from bot.action.settings import describe_unknown_input, read_inputs
from bot.checks.workflows import Step, Workflow
from bot.doctor.checkout import inputs_of, is_companion, is_expression, leaves_gate_to_app
from bot.doctor.files import uncommitted
from bot.doctor.findings import Finding, ok, or_else, problem, warning
from bot.errors import InputError
from bot.formats.agent import AgentKind, parse_agent_name
from bot.render.shared.text import listed


def _place(workflow: Workflow, step: Step) -> str:
    return f"{workflow.path}, job {step.job_name}"


def _check_placeholder(workflows: list[Workflow]) -> Iterator[Finding]:
    paths = [workflow.path for workflow in workflows if workflow.has_placeholder]
    if paths:
        yield problem(
            "action",
            f"`OWNER/...` is a placeholder, in {listed(paths)}. Write the repository that hosts paretobot, "
            "or run `paretobot init --force --uses OWNER/REPO@REF` with your other options.",
        )


def _check_job_name(workflow: Workflow, step: Step) -> Iterator[Finding]:
    if leaves_gate_to_app(step) and step.job_name == "paretobot":
        yield problem(
            "action",
            f"{_place(workflow, step)}: it passes whatever the verdict, and could stand in for the App's check of the "
            "same name. Rename the job to `score`, and make the App the required check's source.",
        )


def _needed_permissions(workflow: Workflow, step: Step) -> dict[str, str]:
    comments = inputs_of(step).get("comment", "").lower() != "never" and (
        "pull_request" in workflow.triggers or is_companion(workflow)
    )
    return {"actions": "read", "contents": "read", "pull-requests": "write" if comments else "read"}


def _is_granted(granted: dict[str, object], scope: str, level: str) -> bool:
    if "write-all" in granted or granted.get(scope) == "write":
        return True
    return level == "read" and ("read-all" in granted or granted.get(scope) == "read")


def _check_permissions(workflow: Workflow) -> Iterator[Finding]:
    for step in workflow.steps:
        needed = _needed_permissions(workflow, step).items()
        granted = step.permissions or {}
        missing = ", ".join(f"{scope}: {level}" for scope, level in needed if not _is_granted(granted, scope, level))
        place = _place(workflow, step)
        if step.permissions is None:
            yield warning("permissions", f"{place}: the default may be too few. Add `permissions: {{ {missing} }}`.")
        elif missing:
            yield problem("permissions", f"{place}: its token cannot do the work. Add `{missing}` to `permissions`.")
    can_rerun = any(_is_granted(step.permissions or {}, "actions", "write") for step in workflow.steps)
    if workflow.steps and "issue_comment" in workflow.triggers and not can_rerun:
        yield problem(
            "permissions", f"{workflow.path}: a command cannot run a check again. Give its job `actions: write`."
        )


def _check_values(place: str, inputs: dict[str, str]) -> Iterator[Finding]:
    """Read each input as the Action would."""
    for name, value in inputs.items():
        objection = describe_unknown_input(name)
        if objection is None and not is_expression(value):
            try:
                objection = read_inputs({f"INPUT_{name.upper()}": value}).problem
            except InputError as error:
                objection = str(error)
        if objection:
            yield problem("inputs", f"{place}: {objection}")


def _check_named_files(place: str, inputs: dict[str, str]) -> Iterator[Finding]:
    for name in ("prompt", "template", "baseline"):
        value = inputs.get(name, "")
        if not value or is_expression(value):
            continue
        missing = f"{place}: `{name}` names {value}, which is not here."
        if Path(value).is_file():
            yield from uncommitted("inputs", [Path(value)])
        elif name == "baseline":
            yield warning("inputs", f"{missing} Unless an earlier step fetches it, correct the path.")
        else:
            yield problem("inputs", f"{missing} Correct the path, which starts at the repository's root.")


def _check_inputs(workflow: Workflow, step: Step) -> Iterator[Finding]:
    place, inputs = _place(workflow, step), inputs_of(step)
    yield from _check_values(place, inputs)
    yield from _check_named_files(place, inputs)
    if is_companion(workflow):
        return
    agent = inputs.get("agent", "")
    if bool(agent) == bool(inputs.get("proposals")):
        yield problem("inputs", f"{place}: give exactly one of `agent` and `proposals`.")
    if not agent or is_expression(agent):
        return
    name = parse_agent_name(agent)
    if name.runs_users_code:
        yield problem("inputs", f"{place}: `agent` cannot run your own code. `paretobot init --agent` writes a job.")
    elif name.kind is AgentKind.MODEL and not {"OPENAI_API_KEY", "OPENAI_BASE_URL"} & set(step.env):
        yield warning("inputs", f"{place}: the model gets no key. Set OPENAI_API_KEY from a secret, under `env:`.")


def check_steps(workflows: list[Workflow]) -> Iterator[Finding]:
    action = list(_check_placeholder(workflows))
    permissions: list[Finding] = []
    inputs: list[Finding] = []
    for workflow in workflows:
        permissions.extend(_check_permissions(workflow))
        for step in workflow.steps:
            action.extend(_check_job_name(workflow, step))
            inputs.extend(_check_inputs(workflow, step))
    yield from or_else(action, ok("action", "No workflow has the placeholder, and no job hides the App's check."))
    yield from or_else(permissions, ok("permissions", "Each job has the permissions that it needs."))
    yield from or_else(inputs, ok("inputs", "The inputs are valid, and the files that they name are committed."))
