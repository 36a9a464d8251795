"""A view as the comment, from the built-in template or the user's own."""

import re
from collections.abc import Iterable
from functools import partial
from typing import Final

from msgspec.structs import asdict, replace

from bot.render.outcome.flips import MOST_LISTED
from bot.render.outcome.view import Group, View
from bot.render.shared.markdown import COMMENT_TEMPLATE, MAX_BYTES, MarkdownSandbox, render_builtin
from bot.templating.limits import render_user_template
from bot.templating.sandbox import UserTemplate

_ROOM_FOR_VERDICT_LINE: Final = 100
_LIST_LENGTHS: Final = (MOST_LISTED, 25, 10, 3, 0)


def render_comment(view: View, custom: UserTemplate | None = None) -> str:
    """Render within GitHub's size limit, by shortening the lists. The verdict's word is always in the text."""
    for draft in _drafts(view, custom):
        text = re.sub(r"\n{3,}", "\n\n", draft).strip() + "\n"
        if view.verdict not in text:
            text = f"**paretobot: {view.verdict}**\n\n{text}"
        if len(text.encode()) <= MAX_BYTES:
            return text
    return f"**paretobot: {view.verdict}**: {view.headline}\n\nThe template's output is over GitHub's size limit.\n"


def _drafts(view: View, custom: UserTemplate | None) -> Iterable[str]:
    """The comment with ever shorter lists of PRs."""
    shortened = [_with_short_lists(view, length) for length in _LIST_LENGTHS]
    variable_sets = [asdict(one) | {"groups": one.groups, "table_rows": one.table_rows} for one in shortened]
    if custom is None:
        return (render_builtin(COMMENT_TEMPLATE, **variables) for variables in variable_sets)
    make_sandbox = partial(MarkdownSandbox, COMMENT_TEMPLATE)
    return render_user_template(custom, variable_sets, make_sandbox, stop_at_bytes=MAX_BYTES - _ROOM_FOR_VERDICT_LINE)


def _with_short_lists(view: View, length: int) -> View:
    def shorten(group: Group) -> Group:
        return replace(group, prs=group.prs[:length])

    broken = shorten(view.broken) if view.broken else None
    return replace(view, broken=broken, folded=[shorten(group) for group in view.folded])
