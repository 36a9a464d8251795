"""From `--agent` and its options to an agent."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from bot.agents.base import Agent
from bot.agents.builtin import BuiltinAgent
from bot.agents.command import CommandAgent
from bot.agents.python import PythonAgent
from bot.errors import InputError


class AgentSpec(Struct, kw_only=True):
    agent: str
    prompt: Path | None = None
    settings: tuple[str, ...] = ()
    pass_env: tuple[str, ...] = ()
    timeout: float = 300
    agent_paths: tuple[Path, ...] = ()
    cache_key: str | None = None


def _parse_settings(pairs: Iterable[str]) -> dict[str, object]:
    settings: dict[str, object] = {}
    for pair in pairs:
        name, equals, value = map(str.strip, pair.partition("="))
        if not name or not equals:
            raise InputError(f"Cannot read the setting {pair!r}. Write NAME=VALUE, as in temperature=0.")
        settings[name] = value
        with suppress(msgspec.DecodeError):
            settings[name] = msgspec.json.decode(value)
    return settings


def make_agent(spec: AgentSpec, env: Mapping[str, str]) -> Agent:
    kind, _, rest = spec.agent.partition(":")
    if kind == "openai":
        from bot.agents.model import ModelAgent  # The only kind that needs Jinja.

        return ModelAgent(rest, spec.prompt, _parse_settings(spec.settings), env, spec.timeout)
    if spec.prompt or spec.settings:
        raise InputError("A prompt and settings are for openai: agents. Give other agents theirs in their own way.")
    if kind == "builtin":
        return BuiltinAgent(rest)
    if kind == "python":
        return PythonAgent(rest, dict(env), spec.timeout)
    return CommandAgent(spec.agent, dict(env), spec.timeout)
