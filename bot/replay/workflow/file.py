"""Reads what starts a workflow, what it needs and why it cannot be replayed. This imports nothing of the server."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Final

from msgspec import Struct

from bot.errors import InputError
from bot.storage.yaml import as_list, as_table, read_yaml

PULL_EVENTS: Final = ("pull_request_target", "pull_request")
_DEFAULT_TYPES: Final = ("opened", "synchronize", "reopened")
_REPLAYED_TYPES: Final = frozenset({"opened", "ready_for_review"})
_EXPRESSION: Final = re.compile(r"\$\{\{(.*?)\}\}", re.DOTALL)
_DOCKER: Final = "needs Docker, which the sandbox does not have"


class WorkflowFile(Struct):
    """A workflow, with what the local workflows and actions that it uses need.

    `triggers` holds each event's settings. `secrets` and `variables` are names in capitals, without `GITHUB_TOKEN` and
    `PARETOBOT_REPLAY`, which replay supplies. `uses` holds other repositories' actions and workflows as they are
    written, `heirs` those among them that inherit the secrets, and `borrowed_steps` the names of the steps that use
    them. `files` holds every file that was read. Each of the `obstacles` is a reason why it cannot be replayed.
    """

    path: Path
    triggers: dict[str, dict[str, Any]]
    secrets: set[str] = set()
    variables: set[str] = set()
    uses: set[str] = set()
    heirs: set[str] = set()
    borrowed_steps: set[str] = set()
    runners: set[str] = set()
    files: list[Path] = []
    obstacles: list[str] = []

    def events_for(self, activity: str) -> list[str]:
        """Return the events by which this activity on a PR, such as `opened`, starts the workflow."""
        types = {name: self.triggers[name].get("types") for name in PULL_EVENTS if name in self.triggers}
        return [name for name, listed in types.items() if activity in (as_list(listed) or _DEFAULT_TYPES)]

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
    code = " ".join(found for text in strings_in(document) for found in _EXPRESSION.findall(text))
    return {name.upper() for name in re.findall(rf"(?<![\w.'-]){context}(?:\.|\[\s*')(\w+)", code, re.IGNORECASE)}


def _add_steps(workflow: WorkflowFile, steps: object, root: Path) -> None:
    for step in map(as_table, as_list(steps)):
        uses = str(step.get("uses", ""))
        if uses.startswith("docker://"):
            workflow.obstacles.append(f"The step {uses} {_DOCKER}. Run its program in a `run` step.")
        elif uses.startswith("./"):
            add_action(workflow, root / uses, uses, root)
        elif uses:
            workflow.uses.add(uses)
            workflow.borrowed_steps.add(str(step.get("name") or uses))


def add_action(workflow: WorkflowFile, folder: Path, name: str, root: Path) -> None:
    """Add what the action in this folder needs. One that is not there may yet be checked out by an earlier step."""
    file = next((folder / one for one in ("action.yml", "action.yaml") if (folder / one).is_file()), None)
    if file in workflow.files:
        return
    runs = as_table(read_yaml(file).get("runs")) if file else {}
    workflow.files += [file] if file else []
    if runs.get("using") == "docker" or (not file and (folder / "Dockerfile").is_file()):
        workflow.obstacles.append(f"The action {name} {_DOCKER}. Run its program in a `run` step.")
    _add_steps(workflow, runs.get("steps"), root)


def add_jobs(workflow: WorkflowFile, file: Path, root: Path, *, has_secrets: bool) -> None:
    """Add what a file's jobs need. A called workflow names the repository's secrets only if it inherits them."""
    document = read_yaml(file)
    workflow.files.append(file)
    workflow.secrets |= _names_in(document, "secrets") - {"GITHUB_TOKEN"} if has_secrets else set()
    workflow.variables |= _names_in(document, "vars") - {"PARETOBOT_REPLAY"}
    for name, settings in as_table(document.get("jobs")).items():
        job = as_table(settings)
        for key in ("container", "services"):
            if job.get(key):
                workflow.obstacles.append(f"The job {name} has `{key}`, and so {_DOCKER}. Run it without that.")
        workflow.runners.update(strings_in([job.get("runs-on"), as_table(job.get("strategy")).get("matrix")]))
        _add_steps(workflow, job.get("steps"), root)
        uses, inherits = str(job.get("uses", "")), has_secrets and job.get("secrets") == "inherit"
        if not uses.startswith("./"):
            workflow.uses.update(filter(None, [uses]))
            workflow.heirs.update([uses] if inherits else [])
        elif workflow.files.count(root / uses) < 2 + inherits:  # A workflow that calls itself must not hang this.
            add_jobs(workflow, root / uses, root, has_secrets=inherits)


def read_workflow_file(path: Path, root: Path = Path()) -> WorkflowFile:
    """`root` is the checkout, from which `uses: ./` starts."""
    triggers = {name: as_table(settings) for name, settings in as_table(read_yaml(path).get("on")).items()}
    workflow = WorkflowFile(path, triggers)
    if not any(map(workflow.events_for, _REPLAYED_TYPES)):
        workflow.obstacles.append(
            f"A PR that is opened or marked ready does not start it; its triggers are: {', '.join(triggers) or 'none'}."
            " Add `pull_request_target` with the type `opened`, or score its script with `github:COMMAND`."
        )
    add_jobs(workflow, path, root, has_secrets=True)
    return workflow
