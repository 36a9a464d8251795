"""Finds the agent that the workflows run, asks it one task, and forecasts a check from that."""

import os
import re
import shlex
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from msgspec import Struct

from bot.agents.prices import HOW_TO_GIVE_A_PRICE
from bot.agents.spec import AgentSpec
from bot.checks.workflows import AgentCommand, Workflow
from bot.doctor.checkout import benchmark_of, inputs_of, is_expression, scoring_steps
from bot.doctor.findings import Finding, ok, problem, warning
from bot.errors import AgentError, InputError, MissingKeyError
from bot.formats.agent import AgentKind, AgentName, parse_agent_name
from bot.formats.proposals import Proposal
from bot.replay.sandbox.namespace import why_no_sandbox
from bot.replay.sandbox.system.system import why_no_sudo
from bot.replay.workflow.act import why_no_act
from bot.runs.forecast import Forecast, measure_rate
from bot.runs.plan import RunOptions, find_price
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
    repeats: str = ""
    jobs: str = ""
    shards: str = ""
    max_cost: str = ""


def _call_of_command(command: AgentCommand) -> _Call:
    try:
        words = shlex.split(command.arguments, comments=True)
    except ValueError as error:
        raise InputError(f"The workflow's `paretobot run` line cannot be read ({error}). Pass --agent.") from None

    def values(option: str) -> list[str]:
        joined = [word.removeprefix(f"{option}=") for word in words if word.startswith(f"{option}=")]
        return joined + [value for word, value in pairwise(words) if word == option]

    def value(option: str) -> str:
        return next(iter(values(option)), "")

    return _Call(
        value("--agent"),
        value("--prompt"),
        values("--setting"),
        values("--pass-env"),
        command.env,
        values("--agent-path"),
        values("--allow-host"),
        repeats=value("--repeats"),
        jobs=value("--jobs"),
        shards=value("--shard").rpartition("/")[2],
        max_cost=value("--max-cost"),
    )


def _find_call(workflows: list[Workflow]) -> _Call:
    for step in scoring_steps(workflows):
        inputs = inputs_of(step)
        if inputs.get("agent"):
            settings = [line for line in inputs.get("settings", "").splitlines() if line.strip()]
            call = _Call(inputs["agent"], inputs.get("prompt", ""), settings, env=step.env)
            call.repeats, call.jobs, call.max_cost = (inputs.get(name, "") for name in ("repeats", "jobs", "max-cost"))
            return call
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


def _number(text: str) -> float:
    """Return 0 for what is absent or invalid, or is a variable that only a run can fill in."""
    return float(text) if re.fullmatch(r"[0-9]{1,7}(\.[0-9]+)?", text) else 0


def _check_cost(call: _Call, name: AgentName, proposal: Proposal, tasks: int) -> Finding:
    forecast = Forecast(
        rate=measure_rate([proposal], 1, find_price(name.text)),
        kind=name.kind,
        tasks=tasks,
        repeats=int(_number(call.repeats)) or 1,
        jobs=int(_number(call.jobs)) or None,
        shards=int(_number(call.shards)) or 1,
    )
    text = f"This goes by that one call. {forecast.describe_check()}"
    cost, cap = forecast.check_cost, _number(call.max_cost) * forecast.shards
    if call.max_cost and cost is None:
        return problem("cost", f"The workflow's max-cost needs a price. {HOW_TO_GIVE_A_PRICE}")
    if cost and 0 < cap < cost:
        return warning("cost", f"{text} The cap of {cap:g} USD would stop it unfinished. Raise max-cost.")
    return ok("cost", text)


def check_agent(workflows: list[Workflow], agent: str | None, prompt: str | None) -> Iterator[Finding]:
    """`agent` and `prompt` take the place of the workflow's."""
    call = _Call(agent) if agent else _find_call(workflows)
    call.prompt = prompt or call.prompt
    if call.agent.startswith(("github:", "workflow:")):
        if reason := why_no_sandbox():
            yield problem("sandbox", reason)
            return
        yield ok("sandbox", "This machine can keep a replayed agent from GitHub and from your files.")
        if reason := why_no_sudo():
            yield warning("sudo", reason)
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
    if spec.name.kind is not AgentKind.BUILTIN:
        yield _check_cost(call, spec.name, proposal, len(tasks))
