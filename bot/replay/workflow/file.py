"""Reads what starts a workflow, what it needs and why it cannot be replayed. This imports nothing of the server."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Final

from msgspec import Struct

from bot.errors import InputError
from bot.replay.workflow import obstacles
from bot.replay.workflow.expressions import EXPRESSION
from bot.storage.yaml import as_list, as_table, read_yaml

PULL_EVENTS: Final = ("pull_request_target", "pull_request")
_DEFAULT_TYPES: Final = ("opened", "synchronize", "reopened")
_REPLAYED_TYPES: Final = frozenset({"opened", "ready_for_review"})
# The names of an input that takes a PR's number, the surest first. Every PR is an issue too.
_NUMBER_INPUTS: Final = (
    r"(\w+_)?(prs?|pulls?|pull_?requests?)_?(numbers?|num|no|id)",
    r"((target|issue_or)_)?(prs?|pull|pull_?request)",
    r"((issue|item|target)_?)?(number|num)|issue",
)
_APP_INPUTS: Final = {"private-key": "APP_PRIVATE_KEY", "app-id": "APP_ID", "client-id": "APP_ID"}
_LOCAL: Final = ("./", "$/")


class WorkflowFile(Struct):
    """A workflow, with what the local workflows and actions that it uses need.

    `triggers` holds each event's settings. `secrets` and `variables` are names in capitals, without `GITHUB_TOKEN` and
    `PARETOBOT_REPLAY`, which replay supplies. `uses` holds other repositories' actions and workflows as they are
    written, `heirs` those among them that inherit the secrets, and `borrowed_steps` the names of the steps that use
    them. `files` holds every file that was read. Each of the `obstacles` is a reason why it cannot be replayed.

    `steps` are those of the workflows, without those within actions. `evaluates_twice` says that text may pass through
    a composite action, `GITHUB_ENV` or a called workflow's outputs, where act evaluates the expressions in it.
    `app_secrets` gives the usual name of each secret that an action takes as an App's key or id.
    """

    path: Path
    triggers: dict[str, dict[str, Any]]
    secrets: set[str] = set()
    variables: set[str] = set()
    uses: set[str] = set()
    heirs: set[str] = set()
    app_secrets: dict[str, str] = {}
    borrowed_steps: set[str] = set()
    steps: list[dict[str, Any]] = []
    has_several_jobs: bool = False
    evaluates_twice: bool = False
    files: list[Path] = []
    obstacles: list[str] = []

    def events_for(self, activity: str) -> list[str]:
        """Return the events by which this activity on a PR, such as `opened`, starts the workflow."""
        types = {name: self.triggers[name].get("types") for name in PULL_EVENTS if name in self.triggers}
        return [name for name, listed in types.items() if activity in (as_list(listed) or _DEFAULT_TYPES)]

    def number_input(self) -> str | None:
        """Return the input of `workflow_dispatch` that takes a PR's number, if there is one."""
        names = as_table(self.triggers.get("workflow_dispatch", {}).get("inputs"))
        spelled = {name.lower().replace("-", "_"): name for name in names}
        return next((spelled[one] for form in _NUMBER_INPUTS for one in spelled if re.fullmatch(form, one)), None)

    def other_event(self) -> str | None:
        """Return the event to fire for a workflow that no PR starts. A schedule is how it runs unattended."""
        if any(map(self.events_for, _REPLAYED_TYPES)):
            return None
        if "schedule" in self.triggers:
            return "schedule"
        return "workflow_dispatch" if self.number_input() or list(self.triggers) == ["workflow_dispatch"] else None

    def dispatch_inputs(self, number: int) -> dict[str, str]:
        """Return the inputs of a dispatch for this PR, in which all others are left as GitHub's form offers them."""
        values = {}
        for name, settings in as_table(self.triggers["workflow_dispatch"].get("inputs")).items():
            table = as_table(settings)
            offered = ["false"] if table.get("type") == "boolean" else as_list(table.get("options"))
            values[name] = str(number if name == self.number_input() else table.get("default", [*offered, ""][0]))
        return values

    def refuse_obstacles(self) -> None:
        if self.obstacles:
            raise InputError("\n".join([f"{self.path} cannot be replayed.", *dict.fromkeys(self.obstacles)]))


def strings_in(node: object, key: str = "") -> Iterator[str]:
    """Yield every value. A condition is an expression even without braces, so it is given them."""
    if isinstance(node, str):
        yield f"${{{{ {node} }}}}" if key == "if" else node
    elif isinstance(node, dict):
        for name, child in node.items():
            yield from strings_in(child, name)
    elif isinstance(node, list):
        for child in node:
            yield from strings_in(child)


def _names_in(document: object, context: str) -> set[str]:
    code = " ".join(found for text in strings_in(document) for found in EXPRESSION.findall(text))
    return {name.upper() for name in re.findall(rf"(?<![\w.'-]){context}(?:\.|\[\s*')(\w+)", code, re.IGNORECASE)}


def _add_steps(workflow: WorkflowFile, steps: object, root: Path) -> None:
    for step in map(as_table, as_list(steps)):
        uses = str(step.get("uses", ""))
        workflow.obstacles += obstacles.in_step(step)
        workflow.evaluates_twice |= "GITHUB_ENV" in str(step.get("run")) or "exportVariable" in str(step.get("with"))
        for key, value in as_table(step.get("with")).items() if "app-token" in uses else ():
            if usual_name := _APP_INPUTS.get(key.replace("_", "-")):
                workflow.app_secrets |= dict.fromkeys(_names_in(value, "secrets"), usual_name)
        if uses.startswith(_LOCAL):
            add_action(workflow, root / uses[2:], uses, root)
        elif uses and not uses.startswith("docker://"):
            workflow.uses.add(uses)
            workflow.borrowed_steps.add(str(step.get("name") or uses))


def add_action(workflow: WorkflowFile, folder: Path, name: str, root: Path) -> None:
    """Add what the action in this folder needs. One that is not there may yet be checked out by an earlier step."""
    file = next((folder / one for one in ("action.yml", "action.yaml") if (folder / one).is_file()), None)
    if file in workflow.files:
        return
    runs = as_table(read_yaml(file).get("runs")) if file else {}
    workflow.files += [file] if file else []
    if not file and (folder / "Dockerfile").is_file():
        runs = {"using": "docker"}
    workflow.obstacles += obstacles.in_action(name, runs, strings_in(runs))
    # Our stand-in for actions/checkout is composite too, but passes no text on.
    workflow.evaluates_twice |= runs.get("using") == "composite" and not name.startswith("actions/checkout@")
    _add_steps(workflow, runs.get("steps"), root)


def add_jobs(workflow: WorkflowFile, file: Path, root: Path, *, has_secrets: bool) -> None:
    """Add what a file's jobs need. A called workflow names the repository's secrets only if it inherits them."""
    document = read_yaml(file)
    workflow.files.append(file)
    every_job = {name: as_table(job) for name, job in as_table(document.get("jobs")).items()}
    if obstacles.is_agentic(every_job):  # Its other obstacles are many, and all follow from this one.
        workflow.obstacles.append(obstacles.AGENTIC)
        return
    workflow.obstacles += obstacles.in_jobs(every_job)
    jobs = [job for job in every_job.values() if not obstacles.why_docker(job)]
    workflow.obstacles += [found for owner in (document, *jobs) for found in obstacles.in_env(owner)]
    workflow.has_several_jobs |= len(jobs) > 1 or any("strategy" in job for job in jobs)
    workflow.evaluates_twice |= "outputs" in as_table(as_table(document.get("on")).get("workflow_call"))
    running = document | {"jobs": jobs}
    workflow.secrets |= _names_in(running, "secrets") - {"GITHUB_TOKEN"} if has_secrets else set()
    workflow.variables |= _names_in(document, "vars") - {"PARETOBOT_REPLAY"}
    for job in jobs:
        workflow.steps += map(as_table, as_list(job.get("steps")))
        _add_steps(workflow, job.get("steps"), root)
        uses, inherits = str(job.get("uses", "")), has_secrets and job.get("secrets") == "inherit"
        if not uses.startswith(_LOCAL):
            workflow.uses.update(filter(None, [uses]))
            workflow.heirs.update([uses] if inherits else [])
        elif workflow.files.count(root / uses[2:]) < 2 + inherits:  # A workflow that calls itself must not hang this.
            add_jobs(workflow, root / uses[2:], root, has_secrets=inherits)


def _why_not_started(workflow: WorkflowFile) -> list[str]:
    if workflow.other_event() == "workflow_dispatch":
        inputs = as_table(workflow.triggers["workflow_dispatch"].get("inputs"))
        return [
            f"Its input `{name}` is required, and replay has no value for it. Give it a default, or call it "
            "`pr_number` if it takes the PR's number."
            for name, value in workflow.dispatch_inputs(1).items()
            if not value and as_table(inputs[name]).get("required") == "true"
        ]
    if workflow.other_event() or any(map(workflow.events_for, _REPLAYED_TYPES)):
        return []
    return [
        "A PR that is opened or marked ready does not start it; its triggers are: "
        f"{', '.join(workflow.triggers) or 'none'}. Add `pull_request_target` with the type `opened`, or "
        "`workflow_dispatch` with an input `pr_number`, or score its script with `github:COMMAND`."
    ]


def read_workflow_file(path: Path, root: Path = Path()) -> WorkflowFile:
    """`root` is the checkout, from which `uses: ./` starts."""
    written = as_table(read_yaml(path).get("on"))
    # A schedule is a list, and the first of its times is the one that fires.
    triggers = {name: as_table(next(iter(as_list(settings)), None)) for name, settings in written.items()}
    workflow = WorkflowFile(path, triggers)
    workflow.obstacles += _why_not_started(workflow)
    add_jobs(workflow, path, root, has_secrets=True)
    return workflow
