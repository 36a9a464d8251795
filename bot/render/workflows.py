"""The files that `paretobot init` writes."""

import json
import re
import shlex
from decimal import ROUND_DOWN, Context, Decimal
from functools import cache
from pathlib import Path

from jinja2 import Environment, FunctionLoader, StrictUndefined
from msgspec import Struct
from msgspec.structs import asdict

from bot.errors import InputError
from bot.formats.agent import AgentKind, AgentName
from bot.formats.config import CONFIG_FILE
from bot.templating.sandbox import builtin_template

PROMPT_FILE = "paretobot-prompt.md.j2"


class Setup(Struct, kw_only=True):
    """`uses` is paretobot's own repository and version, as OWNER/REPO@REF.

    `secrets` and `variables` are the names that the agent gets.
    """

    uses: str
    agent: AgentName
    branch: str
    benchmark: str = ".paretobot"
    agent_paths: tuple[str, ...] = ()
    own_files: tuple[str, ...] = ()
    secrets: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    allowed_hosts: tuple[str, ...] = ()
    base_url: str = ""
    prompt: str | None = None
    settings: tuple[str, ...] = ()
    repeats: int = 1
    max_cost: float | None = None
    shards: int = 1
    bot: bool = False
    triage: bool = False
    scope: tuple[str, ...] = ()

    @property
    def has_own_job(self) -> bool:
        """Whether the agent runs apart from the Action."""
        return self.shards > 1 or self.agent.runs_users_code

    @property
    def is_pinned(self) -> bool:
        return re.search("@[0-9a-f]{40}$", self.uses) is not None


def _check_plain_text(setup: Setup) -> None:
    paths = (setup.benchmark, setup.prompt or "", *setup.agent_paths)
    for text in (setup.agent.text, setup.branch, setup.base_url, *paths, *setup.allowed_hosts, *setup.settings):
        if "${{" in text or not text.isprintable():
            raise InputError(
                "An option holds `${{` or a control character, which a workflow would not take as text. Remove it."
            )


@cache
def _workflow_environment() -> Environment:
    # GitHub's expressions use Jinja's usual braces.
    environment = Environment(
        variable_start_string="[[",
        variable_end_string="]]",
        loader=FunctionLoader(builtin_template),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(yaml=json.dumps, shell=shlex.quote)
    return environment


def _template_names(setup: Setup) -> dict[str, str]:
    """Triage comes after the check, whose workflows the user may have edited by then, so it leaves those alone."""
    if setup.triage:
        return {".github/workflows/paretobot-triage.yml": "workflow-triage.yml.j2", CONFIG_FILE: "config.toml.j2"}
    names = {
        ".github/workflows/paretobot.yml": "workflow.yml.j2",
        ".github/workflows/paretobot-weekly.yml": "workflow-weekly.yml.j2",
        CONFIG_FILE: "config.toml.j2",
    }
    if not setup.bot:
        names[".github/workflows/paretobot-comment.yml"] = "workflow-comment.yml.j2"
    return names


def setup_files(setup: Setup) -> dict[Path, str]:
    """Render the workflows, the configuration and, for a model that has no prompt, one to start from."""
    _check_plain_text(setup)
    environment = _workflow_environment()
    is_model = setup.agent.kind is AgentKind.MODEL
    variables = asdict(setup) | {
        "agent": setup.agent.text,
        "prompt": (setup.prompt or PROMPT_FILE) if is_model else "",
        # Each shard gets an equal part of the cap, which is rounded down.
        "max_cost": setup.max_cost and f"{Context(6, ROUND_DOWN).divide(Decimal(str(setup.max_cost)), setup.shards):f}",
        "own_job": setup.has_own_job,
        "runs_users_code": setup.agent.runs_users_code,
        "is_replayed": setup.agent.is_replayed,
        "is_workflow": setup.agent.kind is AgentKind.WORKFLOW,
        "action": setup.uses if setup.is_pinned else f"{setup.uses} # zizmor: ignore[unpinned-uses]",
    }
    names = _template_names(setup)
    files = {Path(path): environment.get_template(name).render(variables) for path, name in names.items()}
    if is_model and not setup.prompt:
        files[Path(PROMPT_FILE)] = builtin_template("prompt.md.j2")
    return files
