"""Runs a workflow file with act, for each event that a PR would have started it by."""

import os
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from bot.agents.base import TaskData
from bot.agents.spec import AgentSpec
from bot.errors import InputError, MissingKeyError
from bot.history.rewind import revision_at
from bot.replay.agent import Places, ReplayedAgent
from bot.replay.code.store import GitCode
from bot.replay.ending import Exit
from bot.replay.event import Event, fired_event, repository_event
from bot.replay.own.named import find_named_files
from bot.replay.sandbox.variables import made_up_app_id, made_up_credential, replace_credential
from bot.replay.services.runner import service_variables
from bot.replay.session import WORKFLOW_TOKEN, Session
from bot.replay.workflow import act
from bot.replay.workflow.actions import find_sources, parse_action_options
from bot.replay.workflow.context import without_expressions
from bot.replay.workflow.file import PULL_EVENTS, read_workflow_file
from bot.replay.workflow.filters import former_default_branch, why_filtered_out
from bot.replay.workflow.log import read_log
from bot.replay.workflow.obstacles import missing_programs
from bot.replay.workflow.rewriting import COPIES, FIRST_COPY, OWN_REPOSITORY, Copies


def _changed_paths(session: Session) -> list[str]:
    revision = revision_at(session.pull(session.number), session.at)
    if revision is None:
        raise InputError(
            f"The workflow filters by path, but the benchmark lacks the files of PR {session.number}. "
            "Take the snapshot again with --clone."
        )
    return [path for file in revision.files for path in (file.path, file.previous_path) if path]


def _commit_of(session: Session, event: Event) -> str:
    """Return the event's commit: the PR's test merge, its base, or the tip of the default branch."""
    code, pull = session.replayed.code, session.pull(session.number)
    base: str = dict[str, Any](fired_event(session, event.name).payload)["pull_request"]["base"]["sha"]
    if event.name == "pull_request_target" or not isinstance(code, GitCode):
        return base
    if event.name == "pull_request":
        return code.horizon.pull_refs(session, pull).get(f"refs/pull/{session.number}/merge", base)
    return code.horizon.branch(session, session.replayed.history.default_branch) or base


def _from_environment(names: set[str]) -> dict[str, str]:
    return {name: replace_credential(name, os.environ[name]) for name in sorted(names) if name in os.environ}


class WorkflowAgent(ReplayedAgent):
    def __init__(self, spec: AgentSpec, env: dict[str, str], places: Places) -> None:
        self._workflow = read_workflow_file(Path(spec.name.target))
        self._workflow.refuse_obstacles()
        self._given = parse_action_options(spec.actions)
        self._former_defaults: dict[str, str | None] = {}
        if reason := act.why_no_act():
            raise InputError(reason)
        super().__init__(spec, env | act.VARIABLES, places, "act")

    def find_named_files(self) -> dict[str, Path]:
        path, agent_paths = self._workflow.path, self._spec.agent_paths
        return find_named_files(Path.cwd(), workflow=path, agent_paths=agent_paths, hidden=self._hidden)

    def scripts(self) -> list[Path]:
        return self._workflow.files

    def prepare(self, tasks: Sequence[TaskData], benchmark: Sequence[Path]) -> None:
        super().prepare(tasks, benchmark)
        cache_dir = self._places.cache_dir or Path(self._opened.enter_context(TemporaryDirectory()))
        repos = {task["repoFullName"] for task in tasks}
        self._sources = find_sources(self._workflow, self._given, cache_dir.resolve() / "actions", repos)
        self._workflow.refuse_obstacles()
        self._copies = Copies(self._workflow, self._sources, is_sandboxed=self._spec.is_sandboxed)
        self._readable += [source.folder for source in self._sources.values() if source.folder]
        self._variables = _from_environment(self._workflow.variables)
        self._app_ids = {name: value for name in self._workflow.variables if (value := made_up_app_id(name))}
        self._step_variables = act.STEP_VARIABLES | service_variables(self._workflow.path)

    def input_for(self, task: TaskData) -> object:
        versions = {name: source.version for name, source in self._sources.items()}
        return [super().input_for(task), versions, {name: os.environ[name] for name in self._variables}]

    async def open(self) -> None:
        """Only a run that makes calls needs the secrets."""
        names = self._workflow.secrets
        apps = self._workflow.app_secrets
        made_up = {name: value for name in names if (value := made_up_credential(apps.get(name, name)))}
        self._secrets = made_up | _from_environment(names - apps.keys()) | {"GITHUB_TOKEN": WORKFLOW_TOKEN}
        if missing := sorted(names - self._secrets.keys()):
            raise MissingKeyError(
                f"{self._workflow.path} uses secrets that are not in the environment: {', '.join(missing)}. "
                "Export each, with an empty value if the workflow can do without it."
            )
        self._refuse_what_cannot_run_here()
        await super().open()

    def _refuse_what_cannot_run_here(self) -> None:
        self._workflow.obstacles += missing_programs(self._workflow.steps)
        with TemporaryDirectory() as scratch:
            folder = self._copies.write(Path(scratch))
            self._workflow.obstacles += [
                f"act cannot run the syntax of {original}: {reason}. Correct it, or write it another way."
                for original, copy in self._copies.originals.items()
                if (reason := act.why_rejected(folder / copy))
            ]
        self._workflow.refuse_obstacles()

    def _branch_for_filters(self, session: Session) -> str:
        """Return the PR's base branch. If that was the default branch then, today's filters know it by today's name."""
        history, branch = session.replayed.history, session.pull(session.number).base_branch
        if branch == history.default_branch:
            return branch
        if history.repo not in self._former_defaults:
            self._former_defaults[history.repo] = former_default_branch(history)
        return history.default_branch if branch == self._former_defaults[history.repo] else branch

    def events_for(self, session: Session) -> list[Event]:
        match self._workflow.other_event():
            case "schedule":
                cron = str(self._workflow.triggers["schedule"].get("cron", ""))
                return [repository_event(session, "schedule", schedule=cron)]
            case "workflow_dispatch":
                inputs = self._workflow.dispatch_inputs(session.number)
                ref = f"refs/heads/{session.replayed.history.default_branch}"
                return [repository_event(session, "workflow_dispatch", inputs=inputs, ref=ref)]
        return [self._defused(session, event) for event in self._pull_events_for(session)]

    def _defused(self, session: Session, event: Event) -> Event:
        """Where no copy can keep act from evaluating a PR's text, break up the expressions in that text."""
        if self._workflow.evaluates_twice and (payload := without_expressions(event.payload)) != event.payload:
            session.note_stand_in(
                "the event's text with an invisible character in each `${{`, which act would evaluate"
            )
            return Event(event.name, payload)
        return event

    def _pull_events_for(self, session: Session) -> list[Event]:
        """Return the PR's events that start the workflow. If there are none, note the cause in the trace.

        A PR that was marked ready had been opened before, which starts a trigger that listens only for `opened`.
        """
        branch, events = self._branch_for_filters(session), []
        cause = "the workflow's `types` lack `opened`, and the PR was never marked ready for review"
        for name in PULL_EVENTS:
            listens_for_ready = name in self._workflow.events_for("ready_for_review")
            if not listens_for_ready and name not in self._workflow.events_for("opened"):
                continue
            event = fired_event(session, name, None if listens_for_ready else "opened")
            if name in self._workflow.events_for(str(event.payload["action"])):
                cause = why_filtered_out(self._workflow.triggers[name], branch, lambda: _changed_paths(session))
                events += [] if cause else [event]
        if not events:
            session.trace.not_started = cause
        return events

    def variables_for(self, session: Session) -> dict[str, str]:
        return act.secret_variables(self._secrets)

    def _note_stand_ins(self, session: Session, event: Event) -> None:
        for name in sorted(self._workflow.variables - self._variables.keys() - self._app_ids.keys()):
            session.note_stand_in(f"an empty vars.{name}, which is not in the environment")
        if event.name == "pull_request" and session.pull(session.number).is_from_fork:
            session.note_stand_in("secrets and a token that may write, which `pull_request` denies a fork's PR")

    def command_for(self, session: Session, event: Event, folder: Path, scratch: Path) -> list[str]:
        self._note_stand_ins(session, event)
        for_steps = self._step_variables | {
            "GITHUB_REPOSITORY": session.repo,
            "SHA_REF": _commit_of(session, event),
            "PARETOBOT_PR": str(session.number),
            "PARETOBOT_FOLDER": str(folder),
        }
        variables = self._app_ids | self._variables | {"PARETOBOT_REPLAY": "1"}
        copies = self._copies.write(scratch / "copies")
        repositories = {name: source.folder or folder for name, source in self._sources.items()}
        repositories |= {COPIES: copies, OWN_REPOSITORY: folder}
        sender = dict[str, Any](event.payload)["sender"]["login"]
        # A step that does not ask for these lacks them on GitHub. Without a sandbox, gh would turn to its keyring.
        tokens = set() if self._spec.is_sandboxed else {"GH_TOKEN", "GITHUB_TOKEN"}
        withheld = sorted({"PR_NUMBER", "GH_REPO", "GH_TOKEN", *self._secrets} - tokens)
        return [
            *("env", *(word for name in withheld for word in ("-u", name))),
            *act.start_in(scratch, is_sandboxed=self._spec.is_sandboxed),
            *(event.name, f"--directory={folder}", f"--workflows={copies / FIRST_COPY}", f"--actor={sender}"),
            f"--eventpath={scratch / 'event.json'}",
            *act.file_options(scratch, var=variables, env=for_steps | act.keep_last_output(scratch), input={}),
            *(f"--local-repository={name}={path}" for name, path in repositories.items()),
        ]

    def read_exit(self, session: Session, printed: bytes, code: int) -> Exit:
        return read_log(printed, code, session.replayed.config.replay, self._workflow.borrowed_steps)
