"""Finds the agent that the workflows run, and asks it one task."""

import os
import shlex
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from msgspec import Struct

from bot.agents.spec import AgentSpec
from bot.checks.workflows import AgentCommand, Workflow
from bot.doctor.checkout import benchmark_of, inputs_of, is_expression, scoring_steps
from bot.doctor.findings import Finding, ok, problem, warning
from bot.errors import AgentError, InputError, MissingKeyError
from bot.formats.agent import parse_agent_name
from bot.replay.sandbox.namespace import why_no_sandbox
from bot.replay.workflow.act import why_no_act
from bot.runs.plan import RunOptions
from bot.runs.propose import propose
from bot.storage.benchmark import SNAPSHOT_FILE, read_snapshot


class _Call(Struct):
    """An agent and its options, as they are written. `env` is what the workflow sets for it."""

    agent: str
    prompt: str = ""
    settings: list[str] = []
    pass_env: list[str] = []
    env: dict[str, object] = {}
    agent_paths: list[str] = []
    allowed_hosts: list[str] = []


def _call_of_command(command: AgentCommand) -> _Call:
    try:
        words = shlex.split(command.arguments, comments=True)
    except ValueError as error:
        raise InputError(f"The workflow's `paretobot run` line cannot be read ({error}). Pass --agent.") from None

    def values(option: str) -> list[str]:
        joined = [word.removeprefix(f"{option}=") for word in words if word.startswith(f"{option}=")]
        return joined + [value for word, value in pairwise(words) if word == option]

    agent = next(iter(values("--agent")), "")
    prompt = next(iter(values("--prompt")), "")
    return _Call(
        agent,
        prompt,
        values("--setting"),
        values("--pass-env"),
        command.env,
        values("--agent-path"),
        values("--allow-host"),
    )


def _find_call(workflows: list[Workflow]) -> _Call:
    for step in scoring_steps(workflows):
        inputs = inputs_of(step)
        if inputs.get("agent"):
            settings = [line for line in inputs.get("settings", "").splitlines() if line.strip()]
            return _Call(inputs["agent"], inputs.get("prompt", ""), settings, env=step.env)
    for workflow in workflows:
        if workflow.steps and workflow.agent_commands:
            return _call_of_command(workflow.agent_commands[0])
    return _Call("")


def _why_not_to_call(call: _Call, benchmark: str) -> str | None:
    if not call.agent:
        return "No workflow names one. Pass --agent."
    if any(is_expression(text) or text.startswith("$") for text in (call.agent, call.prompt, *call.settings)):
        return "Only a run can tell what the workflow's variables hold. Pass --agent, and --prompt if it has one."
    if not (Path(benchmark) / SNAPSHOT_FILE).exists():
        return f"{benchmark} has no tasks. Make them with `paretobot snapshot OWNER/REPO`."
    if "OPENAI_BASE_URL" in call.env and not os.environ.get("OPENAI_BASE_URL"):
        return "The workflow sets OPENAI_BASE_URL. Set it here too, so that your key goes to the same server."
    return None


def check_agent(workflows: list[Workflow], agent: str | None, prompt: str | None) -> Iterator[Finding]:
    """`agent` and `prompt` take the place of the workflow's."""
    call = _Call(agent) if agent else _find_call(workflows)
    call.prompt = prompt or call.prompt
    if call.agent.startswith(("github:", "workflow:")):
        if reason := why_no_sandbox():
            yield problem("sandbox", reason)
            return
        yield ok("sandbox", "This machine can keep a replayed agent from GitHub and from your files.")
    if call.agent.startswith("workflow:") and (reason := why_no_act()):
        yield problem("act", reason)
        return
    benchmark = benchmark_of(next(iter(scoring_steps(workflows)), None))
    if reason := _why_not_to_call(call, benchmark):
        yield warning("agent", f"It was not called. {reason}")
        return
    spec = AgentSpec(
        name=parse_agent_name(call.agent),
        prompt=Path(call.prompt) if call.prompt else None,
        settings=tuple(call.settings),
        pass_env=tuple(call.pass_env),
        agent_paths=tuple(map(Path, call.agent_paths)),
        allowed_hosts=tuple(call.allowed_hosts),
    )
    tasks = read_snapshot(Path(benchmark)).tasks
    first_task_only = RunOptions(spec, jobs=1, shard=(1, max(1, len(tasks))))
    try:
        run = propose(Path(benchmark), first_task_only, warn=lambda message: None)
    except MissingKeyError as error:  # The key may well be a secret that only the workflow has.
        yield warning("agent", f"It cannot be tried in this shell. {error}")
        return
    (proposal,) = run.proposals
    if run.failures:
        raise AgentError(f"{call.agent} failed on PR {proposal.work_unit_id}. Fix the cause: {proposal.reason}")
    yield ok("agent", f"{call.agent} answered PR {proposal.work_unit_id} with `{proposal.answer}`.")
