"""The PRs that an author should look at, the most harmful first."""

import re
from heapq import nsmallest
from typing import Final

from bot.formats.base import ACTIONS
from bot.formats.result import Unit
from bot.render.text import TrustedText, one_line
from bot.render.view import Flip, Group

MOST_LISTED: Final = 50
_UNDONE: Final = {"reversal_reverted": ", later reverted", "reversal_reopened": ", later reopened", None: ""}
_UNIT: Final = re.compile(r"([\w.-]+/[\w.-]+)#(\d{1,18})", re.ASCII)
# A wrong merge or close acts on someone's work; another wrong action costs time; no answer only costs coverage.
_HARM: Final[dict[str, int]] = {**dict.fromkeys(ACTIONS, 1), "merge": 0, "close": 0}

_Pair = tuple[Unit | None, Unit]


def pull_url(server_url: str, work_unit_id: str) -> str:
    match = _UNIT.fullmatch(work_unit_id)
    return f"{server_url}/{match[1]}/pull/{match[2]}" if server_url and match else ""


def quiet_server(server_url: str) -> str:
    """Where a comment can link to a PR without leaving a backlink on it. Only github.com has such an address."""
    return "https://redirect.github.com" if server_url.rstrip("/") == "https://github.com" else ""


def describe_truth(unit: Unit) -> str:
    return unit.truth + _UNDONE[unit.reversal]


def describe_flip(old: Unit | None, new: Unit, server_url: str) -> Flip:
    match = _UNIT.fullmatch(new.work_unit_id)
    votes = new.call.votes if new.call else ()
    record = f" (right {votes.count(new.truth)} of {len(votes)})" if votes else ""
    return Flip(
        id=one_line(new.work_unit_id),
        name=f"#{match[2]}" if match else one_line(new.work_unit_id),
        url=TrustedText(pull_url(quiet_server(server_url), new.work_unit_id)),
        title=one_line(new.title, 100),
        truth=TrustedText(describe_truth(new)),
        old=TrustedText(old.answer if old else ""),
        new=TrustedText(new.answer + record),
        reason=one_line(new.reason, 160),
    )


def _group(name: str, pairs: list[_Pair], server_url: str) -> Group | None:
    first = nsmallest(MOST_LISTED, reversed(pairs), key=lambda pair: _HARM.get(pair[1].answer, 2))
    return (
        Group(TrustedText(name), len(pairs), [describe_flip(old, new, server_url) for old, new in first])
        if pairs
        else None
    )


def flip_groups(flips: list[tuple[Unit, Unit]], server_url: str) -> tuple[Group | None, list[Group]]:
    """The PRs that got worse, and the groups to fold below them."""
    worse: list[_Pair] = []
    fixed: list[_Pair] = []
    other: list[_Pair] = []
    for pair in flips:
        old, new = pair
        if new.answer == new.truth:
            fixed.append(pair)
        elif old.answer == new.truth or _HARM.get(new.answer) == 0 != _HARM.get(old.answer):
            worse.append(pair)
        elif old.answer in ACTIONS or new.answer in ACTIONS:
            other.append(pair)
    folded = _group("Fixed", fixed, server_url), _group("Changed, still not right", other, server_url)
    return _group("Newly wrong", worse, server_url), list(filter(None, folded))


def repeat_groups(units: list[Unit], server_url: str) -> list[Group]:
    """With `--repeats`: PRs that the agent never gets right, apart from those that it sometimes does."""
    wrong: list[_Pair] = []
    flaky: list[_Pair] = []
    for unit in units:
        if unit.call and (votes := unit.call.votes) and (right := votes.count(unit.truth)) < len(votes):
            (flaky if right else wrong).append((None, unit))
    return list(filter(None, (_group("Always wrong", wrong, server_url), _group("Flaky", flaky, server_url))))
