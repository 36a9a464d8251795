"""Reading `paretobot.toml`."""

import re
import tomllib
from pathlib import Path
from typing import Any

import msgspec

from bot.errors import InputError
from bot.formats.config import CONFIG_FILE, Config
from bot.storage.codec import explain
from bot.storage.disk import read_text


def _respell_keys(table: dict[str, Any]) -> dict[str, Any]:
    """Keys may use `_` for `-` and any letter case, and a PR may be written `"#123"`."""
    respelled = {}
    for written, value in table.items():
        key = written.lower().replace("_", "-").removeprefix("#")
        if key in respelled:
            raise ValueError(f"the key {key!r} is given twice, in two spellings; remove one")
        respelled[key] = _respell_keys(value) if isinstance(value, dict) else value
    return respelled


def _respell_choice(value: object) -> object:
    """Turn `"Request changes"` into `"request_changes"`. Another type is left for the struct to refuse."""
    return re.sub(r"[\s-]+", "_", value.strip().lower()) if isinstance(value, str) else value


def _respell_gate(gate: dict[str, Any]) -> None:
    """Names of figures may be in any case too. A floor's name may be unquoted, which TOML reads as a nested table."""
    for key in ("watch", "protect"):
        if isinstance(gate.get(key), list):
            gate[key] = [_respell_choice(name) for name in gate[key]]
    if isinstance(gate.get("floors"), dict):
        floors = {}
        for name, value in gate["floors"].items():
            nested = (
                {f"{name}.{part}": floor for part, floor in value.items()} if isinstance(value, dict) else {name: value}
            )
            floors.update({_respell_choice(metric): floor for metric, floor in nested.items()})
        gate["floors"] = floors


def parse_config(text: str, source: object = CONFIG_FILE) -> Config:
    """Parse the file's text, forgiving the spelling of keys and choices. `source` names it in errors."""
    try:
        table = _respell_keys(tomllib.loads(text))
        for key in ("settle", "fail-on"):
            if key in table:
                table[key] = _respell_choice(table[key])
        if isinstance(table.get("overrides"), dict):
            table["overrides"] = {pr: _respell_choice(action) for pr, action in table["overrides"].items()}
        if isinstance(table.get("gate"), dict):
            _respell_gate(table["gate"])
        return msgspec.convert(table, Config, str_keys=True)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(f"{source}: {explain(error, b'')}. The keys are listed in docs/truth.md.") from None


def read_config(path: Path | None) -> Config:
    """Read the given file, else the one in the working directory, else use the defaults."""
    if path is None and not Path(CONFIG_FILE).exists():
        return Config()
    path = path or Path(CONFIG_FILE)
    return parse_config(read_text(path), path)
