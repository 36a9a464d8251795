"""Keeps what is usable of a model's labels. A name that the model did not write whole is left out, never mended."""

import re
from contextlib import suppress
from typing import Final

from bot.formats.label_text import QUOTED, name_of, parse_labels
from bot.formats.proposals import MAX_LABEL_LENGTH, MAX_LABELS
from bot.label_names import distinct_labels, label_identity

_NO_LABEL: Final = ("", "none", "null", "n/a", "...")
_ITEM: Final = re.compile(rf"(?:{QUOTED}|\{{[^{{}}]*+\}}|[^,])++")
_STRAY_SYNTAX: Final = re.compile(r"""["\[\]{}]|(?<!\w)'|'(?!\w)""")
_ENCODED_LIST: Final = re.compile(r"""\[(?:["'{]|\]\Z)""")
_LONGEST_TEXT: Final = 8000


def _names_in_text(text: str) -> list[str]:
    """Of a malformed list, keep the items that can be read alone. Names without quotes need its closing bracket."""
    with suppress(ValueError):
        return parse_labels(text)
    names: list[str] = []
    for item in map(str.strip, _ITEM.findall(text[1:].removesuffix("]")) if text.startswith("[") else ()):
        if item.startswith(("'", '"', "{")):
            with suppress(ValueError):
                names += parse_labels(f"[{item}]")
        elif text.endswith("]") and not _STRAY_SYNTAX.search(item):
            names.append(item)
    return names


def _names_in(written: object, known: frozenset[str], *, is_item: bool = False) -> list[str]:
    """A list's item is one name, commas and all, unless it is itself a list that was encoded once more."""
    if isinstance(written, list) and not is_item:
        return [name for item in written for name in _names_in(item, known, is_item=True)]
    name = name_of(written)
    if not isinstance(name, str) or len(name) > _LONGEST_TEXT:
        return []
    text = name.strip()
    is_one_name = (is_item or isinstance(written, dict)) and not _ENCODED_LIST.match(text)
    return [text] if is_one_name or label_identity(text) in known else _names_in(_names_in_text(text), known)


def usable_labels(written: object, known: frozenset[str]) -> list[str]:
    """`known` holds the identities of the repository's own labels, which are names whatever they look like."""
    names = _names_in(written, known)
    placeholders = set(_NO_LABEL) - known
    usable = [name for name in names if len(name) <= MAX_LABEL_LENGTH and label_identity(name) not in placeholders]
    return distinct_labels(usable)[:MAX_LABELS]
