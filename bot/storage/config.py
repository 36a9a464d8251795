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


def _respell(table: dict[str, Any]) -> dict[str, Any]:
    """Keys may use `_` for `-` and any letter case, and a PR may be written `"#123"`."""
    respelled = {
        key.lower().replace("_", "-").removeprefix("#"): _respell(value) if isinstance(value, dict) else value
        for key, value in table.items()
    }
    if len(respelled) < len(table):
        raise ValueError("one key is given twice, in two spellings")
    return respelled


def _word(value: object) -> object:
    return re.sub(r"[\s-]+", "_", value.strip().lower()) if isinstance(value, str) else value


def parse_config(text: str, source: object = CONFIG_FILE) -> Config:
    try:
        table = _respell(tomllib.loads(text))
        table |= {key: _word(table[key]) for key in ("settle", "fail-on") if key in table}
        if isinstance(table.get("overrides"), dict):
            table["overrides"] = {key: _word(value) for key, value in table["overrides"].items()}
        return msgspec.convert(table, Config, str_keys=True)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise InputError(f"{source}: {explain(error, b'')}. The keys are listed in docs/truth.md.") from None


def read_config(path: Path | None) -> Config:
    """Read the given file, else the one in the working directory, else use the defaults."""
    if path is None and not Path(CONFIG_FILE).exists():
        return Config()
    path = path or Path(CONFIG_FILE)
    return parse_config(read_text(path), path)
