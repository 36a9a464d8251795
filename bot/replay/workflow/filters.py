"""A trigger's branch and path filters, which act does not apply."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Final

from bot.errors import InputError
from bot.history.timeline import History
from bot.storage.yaml import as_list

_TOKEN: Final = re.compile(r"\*\*/|\*\*|\\.|\[[\w-]+\]|.")
# Unlike in a shell, `?` and `+` repeat the character before them.
_WILDCARDS: Final = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "?", "+": "+"}
# Fewer merges in a row could be releases from a branch that is still in use.
_MERGES_THAT_SHOW_A_MOVE: Final = 3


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


def former_default_branch(history: History) -> str | None:
    """Return the branch that today's default branch replaced, as `main` did `master`, if the history shows one.

    GitHub keeps no record of that. It shows in the merges: the old branch took most of them until the new one took its
    first, and none from then on.
    """
    merges = sorted((pull.merged_at, pull.base_branch) for pull in history.pulls if pull.merged_at and pull.base_branch)
    bases = [base for _, base in merges]
    if bases.count(history.default_branch) < _MERGES_THAT_SHOW_A_MOVE:
        return None
    move = bases.index(history.default_branch)
    return next(
        (base for base, count in Counter(bases[:move]).items() if count > move / 2 and base not in bases[move:]), None
    )


def why_filtered_out(trigger: Mapping[str, object], branch: str, changed_paths: Callable[[], Sequence[str]]) -> str:
    """Say which filter leaves a PR out, if one does.

    The paths are asked for only if a filter needs them, since a benchmark may not have them.
    """

    def passes(key: str, names: Callable[[], Sequence[str]]) -> bool:
        if trigger.get(key):
            return any(_is_selected(name, trigger[key]) for name in names())
        ignored = trigger.get(f"{key}-ignore")
        return not ignored or not all(_is_selected(name, ignored) for name in names())

    if not passes("branches", lambda: [branch]):
        return f"the workflow's branch filter leaves out the base branch {branch}"
    return "" if passes("paths", changed_paths) else "the workflow's path filter leaves out every changed file"
