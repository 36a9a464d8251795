"""Finds the labels that an agent's own files name.

The repository in which the agent really runs has these labels, but the benchmark's may not, and `gh` refuses to add a
label that does not exist. A label that a model makes up is in no file, so it is still refused.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Final

from bot.label_names import distinct_labels

_MOST_LABELS: Final = 500
_MOST_FILES: Final = 1000
_MOST_BYTES: Final = 200_000
# GitHub allows 50 characters in a label's name.
_LABEL: Final = re.compile(r"[^\s$`\"'{}=\\<>|;-][^\n$`\"{}=\\<>|;]{0,49}")
_OPTION: Final = re.compile(r"""--(?:add-|remove-)?label[= ]+\\?("[^"\n]*"|'[^'\n]*'|[^\s"'`;)|&]+)""")
# Where else a name may stand, in a script that passes it through a variable or in a prompt that lists the choices.
_OTHER_PLACES: Final = [
    re.compile(pattern, re.MULTILINE | re.IGNORECASE)
    for pattern in (
        r"label[\w-]*[ \t]*[:=][ \t]*[\[(]?([^\n\])#]+)",  # LABEL: spam, or labels = [a, b]
        r"\b\w+=([\w/:.-]+)",  # size=XL
        r"^[ \t]*(?:[-*][ \t]+(?:name:)?|[A-Z_]+:)[ \t]*([^\n*(]+?)(?:: | - | \(|$)",  # - spam: an advert
        r"\*\*([^*\n]+?):?\*\*",
        r'"([^"\n]*)"',
        r"'([^'\n]*)'",
        r"`([^`\n]*)`",
    )
]
_VARIABLE: Final = re.compile(r"\$\{?(\w+)\}?")


def _with_values(name: str, text: str) -> list[str]:
    """Turn `size/$SIZE` into one name for each value that the text gives that variable."""
    variable = _VARIABLE.search(name)
    if variable is None:
        return [name]
    values = re.findall(rf"""\b{variable[1]}(?:=|: )["']?([^\s"';]+)""", text)
    # A model's choice is never assigned in the text, but a `case` that checks it or a JSON schema lists its values.
    cases = re.findall(rf"""(?s)\bcase "?\$\{{?{variable[1]}\}}?"? in\b(.*?)\besac""", text)
    choices = [patterns for case in cases for patterns in re.findall(r"(?:^|;;)\s*([^\n;()]+)\)", case)]
    choices += re.findall(rf"""(?i)"{variable[1]}":\s*\{{[^{{}}]*"enum":\s*\[([^\]]*)""", text)
    values += re.findall(r"[\w/:.-]+", " ".join(choices))
    return [name.replace(variable[0], value) for value in values]


def _names(pattern: re.Pattern[str], text: str) -> Iterator[str]:
    for found in pattern.findall(text):
        for part in found.split(","):
            yield from filter(_LABEL.fullmatch, _with_values(part.strip(" \t\r\\\"'`"), text))


def _read(files: Mapping[str, Path]) -> Iterator[str]:
    """A probe has the whole working tree. Agents are mostly kept in dot folders or near the root, so these go first."""
    for name in sorted(files, key=lambda name: (not name.startswith("."), name.count("/"), name))[:_MOST_FILES]:
        with suppress(OSError), files[name].open("rb") as file:
            yield file.read(_MOST_BYTES).decode(errors="replace")


def find_named_labels(files: Mapping[str, Path]) -> list[str]:
    """Return what may be a label in the files that speak of labels, the surest first.

    It errs on the side of too many. So they are only for looking a label up by its name, and never listed.
    """
    texts = [text for text in _read(files) if "label" in text.lower()]
    names = (name for pattern in (_OPTION, *_OTHER_PLACES) for text in texts for name in _names(pattern, text))
    return distinct_labels(names)[:_MOST_LABELS]
