"""The finished values that the comment, the terminal and the page show. docs/comment.md lists them for users.

A `Words` is paretobot's own wording; every plain `str` came from outside.
"""

from msgspec import Struct

from bot.render.text import Words


class Setting(Struct):
    """What only the caller knows: where the results came from."""

    server_url: str = ""
    head_sha: str = ""
    baseline_source: Words = Words()
    passed_over: list[Words] = []
    report_url: str = ""
    reproduce: list[str] = []
    self_reported: bool = False
    is_refresh: bool = False
    is_stale: bool = False
    advice: Words = Words()


class Row(Struct):
    """Each axis reads `baseline → candidate`, or one value where nothing moved."""

    action: Words
    prs: int
    mark: Words
    verdict: Words
    precision: Words
    recall: Words
    coverage: Words


class Figure(Struct):
    name: Words
    value: Words


class Flip(Struct):
    """One PR. `old` is empty where there is no baseline."""

    id: str
    name: str
    url: Words
    title: str
    truth: Words
    old: Words
    new: Words
    reason: str


class Group(Struct):
    """`prs` is the start of a list of `count`."""

    name: Words
    count: int
    prs: list[Flip]


class Matrix(Struct):
    columns: list[Words]
    rows: list[list[Words]]


class View(Struct, kw_only=True):
    agent: str
    verdict: Words
    mark: Words
    headline: Words
    cause: list[str] = []
    notes: list[Words] = []
    rows: list[Row] = []
    footnotes: list[Words] = []
    totals: list[Figure] = []
    usage: list[Figure] = []
    broken: Group | None = None
    folded: list[Group] = []
    matrix: Matrix | None = None
    details: list[Figure] = []
    head: Words = Words()
    passed_over: list[Words] = []
    report_url: Words = Words()
    reproduce: list[str] = []
