"""Finds and orders PRs and issues. Nothing that came after a session's instant bears on the matches or their order."""

import numpy as np

from bot.history.timeline import History
from bot.replay.limits import check_length
from bot.replay.messages import Unserved
from bot.replay.search.columns import Array, Columns
from bot.replay.search.fields import TEXTS
from bot.replay.search.matching import Matcher
from bot.replay.search.query import And, Not, Query, Term, parse, wanted_terms
from bot.replay.search.view import View
from bot.replay.session import Order, Qualifiers, Session


class SearchIndex:
    """One index for every instant of a history, which threads may share. A field is indexed when first searched."""

    def __init__(self, history: History) -> None:
        self._columns = Columns(history.by_number.values(), history)

    def find(self, session: Session, qualifiers: Qualifiers, order: Order, *, descending: bool) -> list[int]:
        """A name such as `-label` is negated, and dates are the agent's. A value is taken whole, commas included."""
        terms = [_listed(name, value) for name, value in qualifiers]
        view = View(self._columns, session)
        return _ordered(view, Matcher(view, session).matches(And(terms)), [view.values(order)], descending=descending)

    def search(self, session: Session, query: str) -> list[int]:
        """Without `sort:`, those with the most of the query's words in their title come first, and then the newest."""
        tree = parse(query)
        terms = list(wanted_terms(tree))

        check_length("search text", " ".join(term.value for term in terms if not term.name))

        def given(name: str) -> list[str]:
            return [term.value.lower() for term in terms if term.name == name]

        for field in given("in"):
            if field not in TEXTS:
                raise Unserved(f"the search qualifier in:{field}")
        view = View(self._columns, session)
        found = Matcher(view, session, given("in")).matches(tree)
        if set(given("repo")) != {session.repo.lower()}:
            session.note_stand_in("a search across GitHub, which finds only this repository's PRs and issues")
        if sorts := given("sort"):
            order, _, direction = sorts[-1].partition("-")
            if order not in ("created", "updated", "comments") or direction not in ("", "asc", "desc"):
                raise Unserved(f"the search qualifier sort:{sorts[-1]}")
            return _ordered(view, found, [view.values(order)], descending=direction != "asc")
        if phrases := given(""):
            session.note_stand_in("a search's best match, ranked by the words in the title and then by age")
        in_title = sum((view.with_phrase("title", phrase) for phrase in phrases), np.zeros(len(view.numbers)))
        return _ordered(view, found, [view.values("created"), in_title], descending=True)


def _listed(name: str, value: str) -> Query:
    """A list's head branch must match whole, where a search's need only begin with the value."""
    if name.startswith("-"):
        return Not(_listed(name[1:], value))
    return Term("head-is" if name == "head" else name, value)


def _ordered(view: View, found: Array, keys: list[Array], *, descending: bool) -> list[int]:
    """The last key decides first. The sort is stable, so ties go by number."""
    numbers: list[int] = view.numbers[found][np.lexsort([key[found] for key in keys])].tolist()
    return numbers[::-1] if descending else numbers
