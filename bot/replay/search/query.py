"""GitHub's search syntax: a query as a tree of terms, and a qualifier's range of dates or numbers."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from math import inf
from typing import Final

from msgspec import Struct

from bot.replay.messages import Refusal, Unserved

# `std::map`, `https://host` and `ci: fix` are text, as in the titles that agents search for.
_TOKEN: Final = re.compile(r'-?\(|\)|-?[a-z][a-z-]*:(?![:/])(?:"[^"]*"|[^\s()"])+|-?"[^"]*"|[^\s()"]+', re.IGNORECASE)
_QUALIFIER: Final = re.compile(r"([a-z][a-z-]*):(?![:/])(.+)", re.IGNORECASE | re.DOTALL)
_LISTED: Final = re.compile(r'(?:"[^"]*"|[^,"])+')
_RANGE: Final = re.compile(r"([<>]=?|)(.*)", re.DOTALL)
_SCOPES: Final = ("repo", "org", "user")
_MOST_LEVELS: Final = 20


class Term(Struct):
    """A qualifier and its value, or a word or a phrase if `name` is empty."""

    name: str
    value: str


class Not(Struct):
    part: "Query"


class And(Struct):
    parts: list["Query"]


class Or(Struct):
    parts: list["Query"]


Query = Term | Not | And | Or


def parse(text: str) -> Query:
    """Read a query. AND binds tighter than OR, and a parenthesis or a quote without its partner is ignored."""
    tokens = deque(_TOKEN.findall(text))
    parts = []
    while tokens:
        parts.append(_group(tokens, 0))
    return And(parts)


def _group(tokens: deque[str], level: int) -> Query:
    """Read up to the next closing parenthesis."""
    if level > _MOST_LEVELS:
        raise Refusal(422, "The search query is nested too deeply.")
    alternatives: list[list[Query]] = [[]]
    is_negated = False
    while tokens and (token := tokens.popleft()) != ")":
        if token == "OR":
            alternatives.append([])
        elif token == "NOT":
            is_negated = not is_negated
        elif token != "AND":
            bare = token.removeprefix("-")
            part = _group(tokens, level + 1) if bare == "(" else _term(bare)
            if part != And([]):
                alternatives[-1].append(Not(part) if is_negated != (bare != token) else part)
            is_negated = False
    filled = [_all_of(parts) for parts in alternatives if parts]
    return Or(filled) if filled else And([])


def _all_of(parts: list[Query]) -> Query:
    """Several repositories or owners side by side mean any of them."""
    scopes: list[Query] = [part for part in parts if isinstance(part, Term) and part.name in _SCOPES]
    return And([Or(scopes), *(part for part in parts if part not in scopes)] if scopes else parts)


def _term(token: str) -> Query:
    qualifier = _QUALIFIER.fullmatch(token)
    if not qualifier:
        return Term("", token.strip('"')) if any(map(str.isalnum, token)) else And([])
    name = qualifier[1].lower()
    terms: list[Query] = [Term(name, value.replace('"', "")) for value in _LISTED.findall(qualifier[2])]
    return terms[0] if len(terms) == 1 else Or(terms)


def wanted_terms(query: Query) -> Iterator[Term]:
    """Yield the terms that are not negated."""
    if isinstance(query, Term):
        yield query
    elif not isinstance(query, Not):
        for part in query.parts:
            yield from wanted_terms(part)


def count_range(text: str) -> tuple[float, float]:
    """Return the half-open range that `5`, `>5` or `5..10` means."""
    return _range(text, _count)


def date_range(text: str) -> tuple[float, float]:
    """Return the half-open range of timestamps that is meant. A date without a time is that whole day in UTC."""
    return _range(text, _date)


def _range(text: str, read: Callable[[str], tuple[float, float]]) -> tuple[float, float]:
    first, dots, last = text.partition("..")
    if dots:
        return -inf if first == "*" else read(first)[0], inf if last == "*" else read(last)[1]
    operator, value = _RANGE.findall(text)[0]
    start, end = read(value)
    return {"": (start, end), ">": (end, inf), ">=": (start, inf), "<": (-inf, start), "<=": (-inf, end)}[operator]


def _count(text: str) -> tuple[float, float]:
    if not text.isdecimal():
        raise Refusal(422, f'"{text}" is not a numeric value.')
    return float(text), float(text) + 1


def _date(text: str) -> tuple[float, float]:
    if re.fullmatch(r"@today.*|\d{4}(-\d\d)?", text):
        raise Unserved(f"the date {text} in a search")
    try:
        at = datetime.fromisoformat(text.upper())
    except ValueError:
        raise Refusal(422, f'"{text}" is not a recognized date/time format.') from None
    start = at.replace(tzinfo=at.tzinfo or UTC).timestamp()
    return start, start + (1 if "T" in text.upper() else timedelta(days=1).total_seconds())
