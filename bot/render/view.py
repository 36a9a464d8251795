"""The finished values that the comment, the terminal and the page show. docs/comment.md lists them for users.

A `TrustedText` is paretobot's own wording; every plain `str` came from outside.
"""

from msgspec import Struct

from bot.render.text import TrustedText


class Row(Struct):
    """Each axis reads `baseline → candidate`, or one value where nothing moved."""

    action: TrustedText
    prs: int
    mark: TrustedText
    verdict: TrustedText
    precision: TrustedText
    recall: TrustedText
    coverage: TrustedText


class Figure(Struct):
    name: TrustedText
    value: TrustedText


class Flip(Struct):
    """One PR. `old` is empty where there is no baseline."""

    id: str
    name: str
    url: TrustedText
    title: str
    truth: TrustedText
    old: TrustedText
    new: TrustedText
    reason: str


class Group(Struct):
    """`prs` is the start of a list of `count`."""

    name: TrustedText
    count: int
    prs: list[Flip]


class Matrix(Struct):
    columns: list[TrustedText]
    rows: list[list[TrustedText]]


class View(Struct, kw_only=True):
    agent: str
    title: TrustedText
    verdict: TrustedText
    mark: TrustedText
    headline: TrustedText
    cause: list[str] = []
    notes: list[TrustedText] = []
    rows: list[Row] = []
    footnotes: list[TrustedText] = []
    totals: list[Figure] = []
    usage: list[Figure] = []
    broken: Group | None = None
    folded: list[Group] = []
    matrix: Matrix | None = None
    details: list[Figure] = []
    head: TrustedText = TrustedText()
    passed_over: list[TrustedText] = []
    report_url: TrustedText = TrustedText()
    reproduce: list[str] = []
