"""What a workflow must know of an agent: its files, and the secrets and variables that it names."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Final

from msgspec import Struct

from bot.agents.cache.fingerprint import digest_files
from bot.agents.cache.policy import recall_last_run
from bot.errors import InputError
from bot.formats.agent import AgentKind, AgentName
from bot.replay.own.named import find_named_files
from bot.replay.sandbox.variables import made_up_credential
from bot.replay.workflow.file import read_workflow_file

_KEY_NAME: Final = re.compile(rb"\b(?!GITHUB_)[A-Z][A-Z0-9_]*_API_KEY\b")
# These libraries read a key that the agent's own code never names.
_KEY_OF_LIBRARY: Final = {"openai": "OPENAI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}


class Needs(Struct):
    agent_paths: Sequence[str] = ()
    secrets: Sequence[str] = ()
    variables: Sequence[str] = ()
    own_files: Sequence[str] = ()


def _keys_named_in(files: Iterable[Path]) -> list[str]:
    keys: set[str] = set()
    for file in files:
        code = file.read_bytes()
        keys.update(name.decode() for name in _KEY_NAME.findall(code))
        for library, key in _KEY_OF_LIBRARY.items():
            if re.search(rf"""\b(?:import|from|require\()\s*["'@]*{library}\b""".encode(), code):
                keys.add(key)
    return sorted(keys)


def _files_seen(agent: AgentName, cache_dir: Path) -> list[str]:
    """Return the files here that the agent started from, or opened, when it last ran."""
    return [name for name in recall_last_run(cache_dir, agent.text).opened if Path(name).is_file()]


def find_needs(agent: AgentName, agent_paths: Sequence[str], cache_dir: Path) -> Needs:
    """Without `agent_paths`, the files of an agent that runs in the checkout are those that it read here before."""
    paths, seen = [Path(path) for path in agent_paths], _files_seen(agent, cache_dir)
    match agent.kind:
        case AgentKind.BUILTIN:
            return Needs(agent_paths)
        case AgentKind.MODEL:
            return Needs(agent_paths, ["OPENAI_API_KEY"])
        case AgentKind.SERVICE:
            return Needs(agent_paths, ["AGENT_API_KEY"])
        case AgentKind.WORKFLOW:
            workflow = read_workflow_file(Path(agent.target))
            workflow.refuse_obstacles()
            # Replay supplies the other secrets.
            secrets = [name for name in workflow.secrets - workflow.app_secrets.keys() if not made_up_credential(name)]
            named = find_named_files(Path(), workflow=workflow.path, agent_paths=paths)
            return Needs(agent_paths, sorted(secrets), sorted(workflow.variables), seen or list(named))
        case AgentKind.GITHUB:
            named = find_named_files(Path(), agent.target.split(), agent_paths=paths)
            return Needs(agent_paths, _keys_named_in(map(Path, {*named, *seen})), (), seen or list(named))
        case _:
            agent_paths = agent_paths or seen
            if not agent_paths:
                raise InputError(
                    "The agent's files are not known, so every PR would run it again and a fork's would fail. Name "
                    "them with --agent-path, or first run `paretobot eval` with this agent, which notes its files."
                )
            files = digest_files([Path(path) for path in agent_paths], ())
            return Needs(agent_paths, _keys_named_in(map(Path, files)))
