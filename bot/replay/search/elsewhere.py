"""What a search across GitHub counts for an author outside this repository.

Spam filters compute an author's merge ratio from two such counts. With this repository alone, one closed PR would make
that ratio zero. So every author has the same ordinary record elsewhere. Those PRs are counted, and never listed.
"""

from typing import Final

from bot.replay.search.query import And, Not, Or, Query, Term, parse, wanted_terms
from bot.replay.session import Session

_ORDINARY_RECORD: Final = {"merged": 16, "unmerged": 4}


def _matches(query: Query, author: str, outcome: str) -> bool:
    """Say whether a closed PR in some other repository matches. It has no known text, labels or dates."""
    match query:
        case Not(part):
            return not _matches(part, author, outcome)
        case And(parts):
            return all(_matches(part, author, outcome) for part in parts)
        case Or(parts):
            return any(_matches(part, author, outcome) for part in parts)
        case Term("is" | "type" | "state", value):
            return value.lower() in ("pr", "pull-request", "closed", "public", outcome)
    return query.name == "sort" or (query.name, query.value.lower()) in (("author", author), ("archived", "false"))


def count_elsewhere(session: Session, text: str) -> int:
    query = parse(text)
    authors = {term.value.lower() for term in wanted_terms(query) if term.name == "author"}
    count = sum(n for author in authors for outcome, n in _ORDINARY_RECORD.items() if _matches(query, author, outcome))
    if count:
        session.note_stand_in("an author's PRs in other repositories, which are the same number for every account")
    return count
