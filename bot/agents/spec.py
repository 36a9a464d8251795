"""From `--agent` and its options to an agent."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Final

import msgspec
from msgspec import Struct

from bot.agents.base import Agent
from bot.agents.kinds.builtin import BuiltinAgent, find_rule
from bot.agents.kinds.command import CommandAgent
from bot.agents.kinds.logins import log_out
from bot.agents.kinds.python import PythonAgent, parse_target
from bot.errors import InputError
from bot.formats.agent import AgentKind, AgentName

TIMEOUT_SECONDS: Final = 300


class AgentSpec(Struct, kw_only=True):
    """An agent, with the options that say how it is called and what it depends on."""

    name: AgentName
    prompt: Path | None = None
    settings: tuple[str, ...] = ()
    pass_env: tuple[str, ...] = ()
    timeout: float = TIMEOUT_SECONDS
    agent_paths: tuple[Path, ...] = ()
    cache_key: str | None = None
    allowed_hosts: tuple[str, ...] = ()
    is_sandboxed: bool = True
    actions: tuple[str, ...] = ()


def _parse_settings(pairs: Iterable[str]) -> dict[str, object]:
    settings: dict[str, object] = {}
    for pair in pairs:
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not name or not equals:
            raise InputError(f"Cannot read the setting {pair!r}. Write NAME=VALUE, as in max_completion_tokens=16000.")
        try:
            settings[name] = msgspec.json.decode(value)
        except msgspec.DecodeError:  # What is not JSON is plain text.
            settings[name] = value
    return settings


def check_agent_name(name: AgentName) -> None:
    """Refuse a name that is wrong on any machine, without looking for the agent's code."""
    if name.kind is AgentKind.BUILTIN:
        find_rule(name.target)
    elif name.kind is AgentKind.PYTHON:
        parse_target(name.target)


def check_deployable(name: AgentName) -> None:
    if name.is_replayed:
        raise InputError(
            "github: and workflow: agents act on GitHub themselves, so `triage` does not run them. "
            "Run yours in a workflow of its own, with the `if:` line in docs/automation.md."
        )


def check_options(spec: AgentSpec) -> None:
    """Refuse the options that are for another kind of agent."""
    if spec.name.kind is not AgentKind.MODEL and (spec.prompt or spec.settings):
        raise InputError("Only openai: agents take a prompt or settings. Leave them out for this agent.")
    if spec.name.kind is not AgentKind.WORKFLOW and spec.actions:
        raise InputError("Only workflow: agents use actions. Leave out --action for this agent.")
    if not spec.name.is_replayed and (spec.allowed_hosts or not spec.is_sandboxed):
        raise InputError(
            "Only github: and workflow: agents run in a sandbox. Leave out --allow-host and --no-sandbox, "
            "or write github: before the command."
        )


def make_agent(spec: AgentSpec, env: Mapping[str, str]) -> Agent:
    """Make any agent but a replayed one, which needs the benchmark's history."""
    target = spec.name.target
    match spec.name.kind:
        case AgentKind.MODEL:
            from bot.agents.model.agent import ModelAgent  # This is the only kind that needs Jinja.

            return ModelAgent(target, spec.prompt, _parse_settings(spec.settings), env)
        case AgentKind.SERVICE:
            from bot.agents.kinds.service import ServiceAgent

            return ServiceAgent(target, env)
        case AgentKind.BUILTIN:
            return BuiltinAgent(target)
        case AgentKind.PYTHON:
            return PythonAgent(target, log_out(env, set(spec.pass_env)), spec.timeout)
        case _:
            return CommandAgent(target, log_out(env, set(spec.pass_env)), spec.timeout)
