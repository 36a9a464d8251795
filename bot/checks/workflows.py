"""Reads workflow files, to learn whether and how they run paretobot."""

import posixpath
import re
from pathlib import Path
from typing import Any, Final

from msgspec import Struct
from msgspec.structs import replace

from bot.errors import InputError, NotFoundError
from bot.github.repository import Repository
from bot.storage.disk import read_text
from bot.storage.yaml import as_table, parse_yaml

WORKFLOWS_FOLDER: Final = ".github/workflows"
_SUFFIXES: Final = (".yml", ".yaml")
_RUNS_THE_ACTION: Final = re.compile(r"\b(paretobot|-m bot)\s+action\b")
_TRIAGE_WORDS: Final = re.compile(
    r"triage|labell?er|size-label|add.?labels?|close-pull|pr (close|edit|review)|pulls\.update"
    r"|(pull-requests|issues): *write",
    re.IGNORECASE,
)
_RUNS_OUR_TRIAGE: Final = re.compile(r"\b(paretobot|-m bot)[ \t]+triage[ \t]")
_RUNS_AN_AGENT: Final = re.compile(r"\b(?:paretobot|-m bot)[ \t]+run[ \t]+(.+)")


class Step(Struct):
    """A step that runs paretobot. `job_name` is the name of its check, and `inputs` holds its `with:`.

    `permissions` is None where the workflow leaves them to the repository's settings. A shorthand such as `read-all`
    is a key. `env` includes the job's and the workflow's variables.
    """

    job_name: str
    uses: str
    inputs: dict[str, Any]
    permissions: dict[str, Any] | None = None
    env: dict[str, Any] = {}


class AgentCommand(Struct):
    """A `paretobot run` line in a step's script. `arguments` is the shell text that follows those two words."""

    arguments: str
    env: dict[str, Any]


class Workflow(Struct):
    """`triggers` holds each event's settings, which may be empty. `steps` holds only those that run paretobot.

    `calls` names the reusable workflows and the local actions that it uses, either of which may run paretobot.
    """

    path: str
    triggers: dict[str, Any]
    steps: list[Step]
    agent_commands: list[AgentCommand] = []
    calls: list[str] = []
    has_triage_words: bool = False
    has_placeholder: bool = False

    @property
    def looks_like_triage(self) -> bool:
        starts_on_prs = not {"pull_request", "pull_request_target"}.isdisjoint(self.triggers)
        return starts_on_prs and self.has_triage_words and not self.steps


def _runs_paretobot(step: dict[str, Any], action_repo: str) -> bool:
    uses, script = step.get("uses"), step.get("run")
    if isinstance(uses, str):
        action = uses.partition("@")[0].lower()
        inputs = as_table(step.get("with"))
        has_our_inputs = "benchmark" in inputs and ("agent" in inputs or "proposals" in inputs)
        return "paretobot" in action or has_our_inputs or action == action_repo.lower()
    return isinstance(script, str) and _RUNS_THE_ACTION.search(script) is not None


def parse_workflow(path: str, text: str, action_repo: str = "") -> Workflow:
    """Parse a workflow file. `action_repo` is where the Action lives, in case its name does not say paretobot."""
    document = parse_yaml(text, path)
    steps = []
    commands = []
    calls = []
    # A composite action's steps are read as one job.
    for job_id, settings in as_table(document.get("jobs") or {"action": document.get("runs")}).items():
        job = as_table(settings)
        calls += [str(job["uses"])] if "uses" in job else []
        job_name = str(job.get("name") or job_id)
        granted = job.get("permissions", document.get("permissions"))
        permissions = None if granted is None else as_table(granted)
        listed = job.get("steps")
        for step in map(as_table, listed if isinstance(listed, list) else []):
            env = as_table(document.get("env")) | as_table(job.get("env")) | as_table(step.get("env"))
            if _runs_paretobot(step, action_repo):
                steps.append(Step(job_name, str(step.get("uses", "")), as_table(step.get("with")), permissions, env))
            elif str(step.get("uses")).startswith("./"):
                calls.append(step["uses"])
            for line in str(step.get("run", "")).replace("\\\n", " ").splitlines():
                match = _RUNS_AN_AGENT.search(line)
                if match and not line.lstrip().startswith("#"):
                    commands.append(AgentCommand(match[1], env))
    # The agent of `paretobot triage` is scored itself, and not through its workflow.
    has_triage_words = bool(_TRIAGE_WORDS.search(text)) and not _RUNS_OUR_TRIAGE.search(text)
    has_placeholder = any(step.uses.startswith("OWNER/") for step in steps) or "git+https://github.com/OWNER/" in text
    return Workflow(path, as_table(document.get("on")), steps, commands, calls, has_triage_words, has_placeholder)


def read_checkout_workflows(action_repo: str = "") -> tuple[list[Workflow], list[InputError]]:
    """Return the workflows in the working directory, and an error for each file that cannot be read."""
    workflows, errors = [], []
    for file in sorted(Path(WORKFLOWS_FOLDER).glob("*")):
        if file.suffix in _SUFFIXES:
            try:
                workflows.append(parse_workflow(file.as_posix(), read_text(file), action_repo))
            except InputError as error:
                errors.append(error)
    return workflows, errors


def _read_called(repo: Repository, ref: str, call: str) -> tuple[Repository, str, str | None]:
    """Return where a reusable workflow or a local action is, and its text. A local one may have none."""
    if call.startswith("./"):
        path = call.removeprefix("./").rstrip("/")
        files = [path] if path.endswith(_SUFFIXES) else [posixpath.join(path, f"action{end}") for end in _SUFFIXES]
        return repo, ref, next(filter(None, (repo.read_file(file, ref) for file in files)), None)
    location, _, version = call.partition("@")
    name, _, file = location.partition(f"/{WORKFLOWS_FOLDER}/")
    other = Repository(repo.client, name, repo.server_url)
    text = other.read_file(f"{WORKFLOWS_FOLDER}/{file}", version)
    if text is None:
        raise NotFoundError(f"The reusable workflow {call} cannot be read, so it may run paretobot.")
    return other, version, text


def read_paretobot_workflows(repo: Repository, ref: str, action_repo: str = "") -> list[Workflow]:
    """Return the workflows at `ref` that run paretobot, also through what they call. Each file takes a request."""
    followed: dict[tuple[str, str], list[Step]] = {}

    def steps_of(workflow: Workflow, home: Repository, version: str) -> list[Step]:
        steps = list(workflow.steps)
        for call in () if steps else workflow.calls:
            if (home.name, call) not in followed:
                followed[home.name, call] = []  # This ends a cycle.
                other, its_version, text = _read_called(home, version, call)
                followed[home.name, call] = steps_of(parse_workflow(call, text or "", action_repo), other, its_version)
            steps += followed[home.name, call]
        return steps

    workflows = []
    for path in repo.list_files(WORKFLOWS_FOLDER, ref):
        text = repo.read_file(path, ref) if path.endswith(_SUFFIXES) else None
        try:
            workflow = parse_workflow(path, text or "", action_repo)
        except InputError:
            if "paretobot" in (text or ""):
                raise
        else:
            workflows.append(replace(workflow, steps=steps_of(workflow, repo, ref)))
    return [workflow for workflow in workflows if workflow.steps]
