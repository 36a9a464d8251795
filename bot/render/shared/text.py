"""Keeps outside text as text, be it a title, a reason or an error, and words the lists, figures and links."""

import re
import string
from collections.abc import Iterable
from typing import Final

from bot.abridge import without_frames
from bot.formats.comparison import LABELS, Scope
from bot.scoring.net_benefit import Closes

# The action `label` and the row `labels` are easily confused, so no display calls them that.
DISPLAY_NAMES: Final = {"label": "labelled only", LABELS: "label names"}
_ZERO_WIDTH_SPACE = "\u200b"
# Control characters, line separators, and the marks that reverse the direction of text.
_INVISIBLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# The Actions runner reads a line that starts with `::`, after any spaces, as a command.
_COMMAND_START = re.compile(r"(?m)^([^\S\n]*:):")
_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]")
_WORK_UNIT: Final = re.compile(r"(?P<repo>[\w.-]+/[\w.-]+)#(?P<number>\d{1,18})", re.ASCII)


class TrustedText(str):
    """paretobot's own wording, which a template writes as it is. Any string derived from it is plain again."""

    __slots__ = ()


def printable(text: str) -> str:
    """Text that neither a terminal nor the Actions runner will take for a command."""
    text = _INVISIBLE.sub(" ", text).replace("##[", f"##{_ZERO_WIDTH_SPACE}[")
    return _COMMAND_START.sub(rf"\1{_ZERO_WIDTH_SPACE}:", text) if "::" in text else text


def one_line(text: str, width: int = 200) -> str:
    """Printable text on one line, cut to the width with an ellipsis."""
    start = text[: 4 * width]  # Enough to fill the line after runs of spaces are joined, however long the text is.
    line = " ".join(printable(start).split())
    return line if len(line) <= width else line[: width - 1] + "…"


def brief_reason(reason: str, width: int = 200) -> str:
    """An agent's reason or error on one line."""
    return one_line(without_frames(reason), width)


def _longest_backtick_run(text: str) -> int:
    """A Markdown fence around the text must be longer than this."""
    return max((len(run) for run in re.findall("`+", text)), default=0)


def code_span(text: str) -> str:
    """Markdown that shows the text and does nothing else: no markup, mention or backlink, in a table or outside one."""
    line = one_line(text, 1000).replace("@", f"@{_ZERO_WIDTH_SPACE}")
    if not line:
        return ""
    if "|" in line:
        # Between backticks, a pipe needs a backslash in a table and must have none outside. This form suits both.
        escaped = _PUNCTUATION.sub(r"\\\g<0>", line)
        return f"<code>{escaped}</code>"
    if "`" not in line:
        return f"`{line}`"
    fence = "`" * (_longest_backtick_run(line) + 1)
    return f"{fence} {line} {fence}"


def code_block(text: str) -> str:
    """Markdown that shows the text with its line breaks, inside a fence that the text cannot close."""
    fence = "`" * max(3, _longest_backtick_run(text) + 1)
    return f"{fence}\n{printable(text)}\n{fence}"


def listed(items: list[str]) -> str:
    """Join as in a sentence: "a, b and c"."""
    if len(items) <= 1:
        return "".join(items)
    return f"{', '.join(items[:-1])} and {items[-1]}"


def display_name(row: str) -> TrustedText:
    """Return what a table calls one of its rows, a truth or an answer."""
    return TrustedText(DISPLAY_NAMES.get(row, row))


def name_rows(rows: Iterable[str]) -> str:
    """List rows of the table as in a sentence, where "labelled only" needs quotes to read as a name."""
    return listed([f"“{display_name(row)}”" if row == "label" else display_name(row) for row in rows])


def define_score(scope: Scope, wrong_close: float | None = None) -> str:
    """Say what the score is. `wrong_close` is given only where the score uses net benefit."""
    if wrong_close is not None:
        benefit = (
            f"the net benefit of closing, which is (right closes − {wrong_close:g} × closes of merged PRs) "
            "÷ PRs that maintainers closed for good"
        )
        others = [row for row in scope or () if row != "close"]
        return f"the mean of the F1 of {name_rows(others)} and of {benefit}" if others else benefit
    return f"the mean F1 of {name_rows(scope) if scope else 'the actions'}, with an unanswered PR as a miss"


def counted(count: int, noun: str) -> str:
    """The count with its noun: "1 PR" or "1,200 PRs"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(value: float | None, digits: int = 1) -> str:
    return "n/a" if value is None else f"{value:.{digits}%}"


def describe_closes(closes: Closes) -> str:
    """Word the counts behind net benefit: "12 right closes, 21 merged PRs closed"."""
    return f"{counted(closes.right, 'right close')}, {counted(closes.wrong, 'merged PR')} closed"


def describe_score(score: float, closes: Closes | None = None) -> str:
    """Write a score or a net benefit. A negative percentage means little, so it is put in words, with the counts."""
    if score >= 0:
        return percent(score)
    return f"below never closing ({describe_closes(closes)})" if closes else "below never closing"


def rounded_confidence(confidence: float) -> str:
    """Round to three decimals, but never up to certainty."""
    return "1" if confidence == 1 else f"{min(round(confidence, 3), 0.999):g}"


def describe_movement(baseline: float | None, candidate: float | None) -> str:
    """Say how a rate moved: "stays at 80.0%" or "went from 80.0% to 82.5%"."""
    before, after = percent(baseline), percent(candidate)
    return f"stays at {after}" if before == after else f"went from {before} to {after}"


def pull_name(work_unit_id: str, *, with_repo: bool) -> str:
    """Return `#12`, or the whole id where the repository is wanted or the id has another form."""
    match = _WORK_UNIT.fullmatch(work_unit_id)
    return f"#{match['number']}" if match and not with_repo else one_line(work_unit_id)


def pull_url(server_url: str, work_unit_id: str) -> str:
    """Return the PR's page, or nothing where the server is no web address or the id has another form."""
    match = _WORK_UNIT.fullmatch(work_unit_id)
    if match is None or not server_url.startswith(("https://", "http://")):
        return ""
    return f"{server_url.rstrip('/')}/{match['repo']}/pull/{match['number']}"


def server_without_backlinks(server_url: str) -> str:
    """Return where a comment can link to a PR without leaving a backlink on it. Only github.com has such a place."""
    return "https://redirect.github.com" if server_url.rstrip("/") == "https://github.com" else ""
