"""Reads the YAML of workflows and actions, which lets one value be written in several shapes."""

from pathlib import Path
from typing import Any

import yaml

from bot.errors import InputError
from bot.storage.disk import read_text


def as_list(value: object) -> list[Any]:
    """A list of one may be written without its brackets."""
    return value if isinstance(value, list) else [value] if value else []


def as_table(value: object) -> dict[str, Any]:
    """A table of names may be written as one name or as a list of them."""
    return value if isinstance(value, dict) else {name: {} for name in as_list(value) if name and isinstance(name, str)}


def parse_yaml(text: str, source: object) -> dict[str, Any]:
    try:
        # BaseLoader builds only strings, lists and tables, and so does not read the key `on` as true.
        return as_table(yaml.load(text, yaml.BaseLoader))
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{source}: not valid YAML: {' '.join(str(error).split())}. Correct the file.") from None


def read_yaml(path: Path) -> dict[str, Any]:
    return parse_yaml(read_text(path), path)
