"""Reading `paretobot.toml`."""

import re
import tomllib
from pathlib import Path
from typing import Any, Final

import msgspec

from bot.errors import InputError
from bot.formats.config import CONFIG_FILE, Config
from bot.formats.options import SnapshotOptions, find_path
from bot.formats.price import Price
from bot.formats.references import parse_reference
from bot.storage.codec import explain
from bot.storage.disk import read_text

# The usual mistakes, by what the parser says of them.
_ADVICE: Final = {
    r"Expected `float.*(precision|confidence|floors\[\.\.\.\])`": "Write a fraction without quotes, as 0.95 for 95%.",
    r"automate\.(\w+\.)?since`": "Write the day as 2027-01-15.",
    r"unknown field `(merge|hold|request-changes|label)` - at `automate`": "Only closes and labels can be automated.",
    r"Expected `object.*automate\.(close|labels)`": "`paretobot readiness` gives the line to write.",
    r"unknown field `(agents|bots|maintainers|scope|settle|fail-on|template)` - at": (
        "Move that line to the top of the file, above every [table]."
    ),
    r"Cannot declare .* twice": "Put the lines of both tables under one heading.",
    r"end of a table declaration": 'A name with `:` or `/` needs quotes, as in [prices."openai:MODEL"].',
}


def _respell_key(written: str) -> str:
    return written.lower() if "/" in written else written.lower().replace("_", "-").removeprefix("#")


def _respell_keys(table: dict[str, Any]) -> dict[str, Any]:
    """Keys may use `_` for `-` and any letter case, and a PR may be written `"#123"`.

    In the name of a repository, `_` and `-` differ.
    """
    respelled = {}
    for written, value in table.items():
        key = _respell_key(written)
        if key in respelled:
            raise ValueError(f"the key {key!r} is given twice, in two spellings; remove one")
        respelled[key] = _respell_keys(value) if isinstance(value, dict) else value
    return respelled


def _respell_choice(value: object) -> object:
    """Turn `"Request changes"` into `"request_changes"`. Another type is left for the struct to refuse."""
    return re.sub(r"[\s-]+", "_", value.strip().lower()) if isinstance(value, str) else value


def _respell_choices(table: dict[str, Any], *keys: str) -> None:
    """Each of these keys may hold one choice or a list of them."""
    for key in table.keys() & keys:
        value = table[key]
        table[key] = [_respell_choice(name) for name in value] if isinstance(value, list) else _respell_choice(value)


def _respell_gate(gate: dict[str, Any]) -> None:
    """Names of figures may be in any case too. A floor's name may be unquoted, which TOML reads as a nested table."""
    _respell_choices(gate, "watch", "protect")
    if isinstance(gate.get("floors"), dict):
        floors = {}
        for name, value in gate["floors"].items():
            written = (
                {f"{name}.{key}": floor for key, floor in value.items()} if isinstance(value, dict) else {name: value}
            )
            for figure, floor in written.items():
                if _respell_choice(figure) in floors:
                    raise ValueError(f"the floor {figure!r} is given twice, in two spellings; remove one")
                floors[_respell_choice(figure)] = floor
        gate["floors"] = floors


def _respell_rules(table: dict[str, Any]) -> None:
    _respell_choices(table, "settle")
    if isinstance(table.get("overrides"), dict):
        table["overrides"] = {pr: _respell_choice(action) for pr, action in table["overrides"].items()}


def _repo_tables(table: dict[str, Any]) -> dict[str, dict[str, Any]]:
    repos = table.setdefault("repos", {})
    form = 'a repository\'s settings go in a table such as [repos."owner/repo"]'
    if not isinstance(repos, dict):
        raise ValueError(f"`repos` is not a table; {form}")
    for name, rules in repos.items():
        if not re.fullmatch(r"[^\s/#]+/[^\s/#]+", name) or not isinstance(rules, dict):
            raise ValueError(f"{name!r} under `repos` is not the table of an OWNER/REPO; {form}")
    return repos


def _move_named_overrides(table: dict[str, Any], repos: dict[str, dict[str, Any]]) -> None:
    """Put each override whose key names a repository, as `"owner/repo#123"` does, in that repository's table."""
    overrides = table.get("overrides")
    if not isinstance(overrides, dict):
        return
    for key in list(overrides):
        reference = parse_reference(key)
        if reference is None or reference.repo is None:
            continue
        own = repos.setdefault(reference.repo, {}).setdefault("overrides", {})
        if not isinstance(own, dict) or str(reference.number) in own:
            raise ValueError(f"the override {key!r} clashes with the overrides of {reference.repo}; remove one")
        own[str(reference.number)] = overrides.pop(key)


def parse_config(text: str, source: object = CONFIG_FILE) -> Config:
    """Parse the file's text, forgiving the spelling of keys and choices. `source` names it in errors."""
    try:
        table = _respell_keys(tomllib.loads(text))
        repos = _repo_tables(table)
        for rules in (table, *repos.values()):
            _move_named_overrides(rules, repos)
        for rules in (table, *repos.values()):
            _respell_rules(rules)
        _respell_choices(table, "fail-on", "scope")
        if isinstance(table.get("gate"), dict):
            _respell_gate(table["gate"])
        return msgspec.convert(table, Config, str_keys=True)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        cause = explain(error, b"")
        advice = [text for pattern, text in _ADVICE.items() if re.search(pattern, cause)]
        raise InputError(" ".join([f"{source}: {cause}.", *advice, "The keys are listed in docs/truth.md."])) from None


def read_config(path: Path | None) -> Config:
    """Read the given file, else the one in the working directory, else use the defaults."""
    if path is None and not Path(CONFIG_FILE).exists():
        return Config()
    path = path or Path(CONFIG_FILE)
    return parse_config(read_text(path), path)


def read_price(agent: str) -> Price:
    """Read the price that the working directory's file gives for this agent. Without one, it is empty."""
    return read_config(None).prices.get(_respell_key(agent), Price())


def read_rules(options: SnapshotOptions | None, folder: Path) -> Config:
    """Read the file that a benchmark's options name, else the one in the working directory, else use the defaults."""
    return read_config(find_path(options.config, folder) if options and options.config else None)
