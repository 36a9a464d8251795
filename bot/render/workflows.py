"""The files that `paretobot init` writes."""

import json
import re
import shlex
from pathlib import Path

from jinja2 import Environment, FunctionLoader, StrictUndefined
from msgspec import Struct
from msgspec.structs import asdict

from bot.errors import InputError
from bot.formats.config import CONFIG_FILE
from bot.templating.sandbox import builtin_template

PROMPT_FILE = "paretobot-prompt.md.j2"


class Setup(Struct, kw_only=True):
    """`uses` is paretobot's own repository and version, as OWNER/REPO@REF."""

    uses: str
    agent: str
    branch: str
    benchmark: str = ".paretobot"
    agent_paths: tuple[str, ...] = ()
    shards: int = 1
    bot: bool = False


def setup_files(setup: Setup) -> dict[Path, str]:
    if any(
        "${{" in text or not text.isprintable()
        for text in (setup.agent, setup.branch, setup.benchmark, *setup.agent_paths)
    ):
        raise InputError("An option holds `${{` or a control character, which a workflow would not take as text.")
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
    is_model = setup.agent.startswith("openai:")
    variables = asdict(setup) | {
        "prompt": PROMPT_FILE if is_model else "",
        "own_job": setup.shards > 1 or not (is_model or setup.agent.startswith("builtin:")),
        "action": setup.uses + ("" if re.search("@[0-9a-f]{40}$", setup.uses) else " # zizmor: ignore[unpinned-uses]"),
    }
    names = {".github/workflows/paretobot.yml": "workflow.yml.j2", CONFIG_FILE: "config.toml.j2"}
    if not setup.bot:
        names[".github/workflows/paretobot-comment.yml"] = "workflow-comment.yml.j2"
    files = {Path(path): environment.get_template(name).render(variables) for path, name in names.items()}
    return files | ({Path(PROMPT_FILE): builtin_template("prompt.md.j2")} if is_model else {})
