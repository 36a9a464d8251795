"""Reads the YAML of workflows and actions, which lets one value be written in several shapes."""

import re
from pathlib import Path
from typing import Any, Final

import yaml

from bot.errors import InputError
from bot.storage.disk import read_text

_NOT_TEXT: Final = re.compile(r"|~|null|true|false|[-+]?\d+(\.\d+)?", re.IGNORECASE)


class Bare(str):
    """A number, a boolean or a null, as it was written. It reads as text, and is dumped without quotes again."""

    __slots__ = ()


class _Loader(yaml.BaseLoader):
    """Builds only strings, lists and tables, and so does not read the key `on` as true."""

    def construct_scalar(self, node: yaml.ScalarNode) -> str:
        text = str(super().construct_scalar(node))
        return Bare(text) if node.style is None and _NOT_TEXT.fullmatch(text) else text


class _Dumper(yaml.SafeDumper):
    def represent_data(self, data: object) -> yaml.Node:
        if isinstance(data, Bare):
            return yaml.ScalarNode(self.resolve(yaml.ScalarNode, data, (True, False)), str(data))
        if isinstance(data, str):
            return self.represent_scalar("tag:yaml.org,2002:str", data, style='"')
        return super().represent_data(data)

    def ignore_aliases(self, data: object) -> bool:
        return True


def dump_yaml(document: object) -> str:
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False)


def as_list(value: object) -> list[Any]:
    """A list of one may be written without its brackets."""
    return value if isinstance(value, list) else [value] if value else []


def as_table(value: object) -> dict[str, Any]:
    """A table of names may be written as one name or as a list of them."""
    return value if isinstance(value, dict) else {name: {} for name in as_list(value) if name and isinstance(name, str)}


def parse_yaml(text: str, source: object) -> dict[str, Any]:
    try:
        return as_table(yaml.load(text, _Loader))
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{source}: not valid YAML: {' '.join(str(error).split())}. Correct the file.") from None


def read_yaml(path: Path) -> dict[str, Any]:
    return parse_yaml(read_text(path), path)
