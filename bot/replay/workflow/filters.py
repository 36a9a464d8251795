"""A trigger's branch and path filters, which act does not apply."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Final

from bot.errors import InputError
from bot.storage.yaml import as_list

_TOKEN: Final = re.compile(r"\*\*/|\*\*|\\.|\[[\w-]+\]|.")
# Unlike in a shell, `?` and `+` repeat the character before them.
_WILDCARDS: Final = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "?", "+": "+"}


def _translate(token: re.Match[str]) -> str:
    text = token[0]
    return _WILDCARDS.get(text) or (text if text[0] == "[" and text[1:] else re.escape(text[-1]))


def _is_selected(name: str, patterns: object) -> bool:
    """The last pattern that matches decides, and one that starts with `!` excludes."""
    for pattern in map(str, reversed(as_list(patterns))):
        try:
            if re.fullmatch(_TOKEN.sub(_translate, pattern.removeprefix("!")), name, re.DOTALL):
                return not pattern.startswith("!")
        except re.error:
            raise InputError(f"The workflow's filter {pattern!r} is not a valid pattern. Correct it.") from None
    return False


def passes_filters(trigger: Mapping[str, object], branch: str, changed_paths: Callable[[], Sequence[str]]) -> bool:
    """The paths are asked for only if a filter needs them, since a benchmark may not have them."""

    def passes(key: str, names: Callable[[], Sequence[str]]) -> bool:
        if trigger.get(key):
            return any(_is_selected(name, trigger[key]) for name in names())
        ignored = trigger.get(f"{key}-ignore")
        return not ignored or not all(_is_selected(name, ignored) for name in names())

    return passes("branches", lambda: [branch]) and passes("paths", changed_paths)
