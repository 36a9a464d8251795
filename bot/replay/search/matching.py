"""What each qualifier means."""

from collections.abc import Sequence
from functools import reduce
from operator import and_, or_
from typing import Final

import numpy as np

from bot.label_names import label_identity
from bot.replay.messages import Unserved
from bot.replay.search.columns import Array
from bot.replay.search.fields import TEXTS
from bot.replay.search.query import And, Not, Or, Query, Term, count_range, date_range
from bot.replay.search.view import View
from bot.replay.session import AGENT, Session

_INVOLVED: Final = ("author", "assignee", "mentions", "commenter")


def _login(value: str) -> str:
    if value == "@me":
        return AGENT
    return f"{value.removeprefix('app/')}[bot]" if value.startswith("app/") else value.removeprefix("@")


class Matcher:
    """Turns a query into a mask over a view. Words are looked for in the fields `texts`, or in all if it is empty."""

    def __init__(self, view: View, session: Session, texts: Sequence[str] = ()) -> None:
        self._view, self._session, self._texts = view, session, texts

    def matches(self, query: Query) -> Array:
        match query:
            case Not(part):
                return ~self.matches(part)
            case And(parts):
                return reduce(and_, map(self.matches, parts), self._view.constant(True))
            case Or(parts):
                return reduce(or_, map(self.matches, parts), self._view.constant(False))
            case Term(name, value):
                return self._qualifier(name, value) if name else self._phrase(value)

    def _phrase(self, phrase: str) -> Array:
        view, texts = self._view, self._texts or list(TEXTS)
        if "body" in texts and not view.with_keyword("has-body").all():
            self._session.note_stand_in("an empty body")
        found: Array = reduce(or_, (view.with_phrase(field, phrase) for field in texts))
        number = phrase.removeprefix("#")
        return found | (view.numbers == float(number)) if number.isdecimal() and not self._texts else found

    def _equal(self, field: str, value: str) -> Array:
        return self._view.with_keyword(field, value.__eq__)

    def _within(self, field: str, start: float, end: float) -> Array:
        values = self._view.values(field)
        return (start <= values) & (values < end)

    def _qualifier(self, name: str, value: str) -> Array:
        view, repo = self._view, self._session.repo.lower()
        match name, value.lower():
            case ("is" | "type", "pr" | "issue" as kind):
                return self._equal("type", kind)
            case ("is" | "type", "pull-request"):
                return self._equal("type", "pr")
            case ("is" | "state", "open" | "closed" as state):
                return self._equal("state", state)
            case ("is" | "state", "merged"):
                return self._within("merged", -np.inf, np.inf)
            case ("is", "unmerged"):
                return self.matches(And([Term("is", "pr"), Not(Term("is", "merged"))]))
            case ("is", "draft"):
                return self._equal("draft", "true")
            case ("is", "locked"):
                return view.with_keyword("locked")
            case ("is", "unlocked"):
                return ~view.with_keyword("locked")
            case ("draft", "true" | "false" as choice) | (
                "review",
                "none" | "approved" | "changes_requested" as choice,
            ):
                return self._equal(name, choice)
            case ("no", "label" | "assignee" as field):
                return ~view.with_keyword(field)
            case ("has", "label" | "assignee" as field):
                return view.with_keyword(field)
            case ("assignee", "*"):
                return view.with_keyword(name)
            case ("label", _):
                return self._equal(name, label_identity(value))
            case ("base", _):
                return self._equal(name, value)
            case ("head", _):
                return view.with_keyword(name, lambda branch: branch.startswith(value))
            case ("head-is", _):
                return self._equal("head", value)
            case ("author" | "assignee" | "commenter" | "mentions" | "reviewed-by", account):
                return self._equal(name, _login(account))
            case ("involves", account):
                return self.matches(Or([Term(role, account) for role in _INVOLVED]))
            case ("comments", _):
                return self._within(name, *count_range(value))
            case ("created" | "updated" | "closed" | "merged", _):
                shift = self._session.shift.total_seconds()
                start, end = date_range(value)
                return self._within(name, start - shift, end - shift)
            case ("linked", "pr" | "issue" as other):
                pulls, issues = view.rows("closes")
                return view.mask(issues.astype(np.int64) if other == "pr" else pulls[np.isin(issues, view.numbers)])
            case ("repo", named):
                return view.constant(named == repo)
            case ("org" | "user", owner):
                return view.constant(owner == repo.partition("/")[0])
            case ("is", "public") | ("archived", "false") | ("in" | "sort", _):
                return view.constant(True)
            case ("is", "private") | ("archived", "true"):
                return view.constant(False)
        raise Unserved(f"the search qualifier {name}:{value}")
