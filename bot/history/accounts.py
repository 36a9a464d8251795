"""Each account's role and record over time. Both follow from events alone, as GitHub keeps only today's association."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Final

from msgspec.structs import replace

from bot.formats.truth import Fate
from bot.history.timeline import Account, History, Pull, Record
from bot.history.truth.conventions import Conventions, merger
from bot.history.truth.endings import fates

_ALWAYS: Final = datetime(2000, 1, 1, tzinfo=UTC)


def _maintainers_acts(history: History, conventions: Conventions) -> Iterator[tuple[datetime, str | None]]:
    """Merging a PR, or labelling someone else's, takes rights that only maintainers have."""
    for pull in history.pulls:
        if pull.merged_at:
            yield from ((pull.merged_at, login) for login in (pull.merged_by, merger(pull)))
        for event in pull.events:
            if event.kind == "labeled" and event.actor != pull.author and conventions.is_person(event.actor):
                yield event.at, event.actor


def _records(pulls: list[Pull], conventions: Conventions) -> list[Record]:
    """Return one author's counts after each change in the fate of one of their PRs."""
    changes: defaultdict[datetime, Counter[Fate]] = defaultdict(Counter)
    for pull in pulls:
        current: Fate = "open"
        for at, fate in fates(pull, conventions):
            changes[at][current] -= 1
            changes[at][fate] += 1
            current = fate
    records = []
    counts: Counter[Fate] = Counter()
    for at in sorted(changes):
        counts.update(changes[at])
        records.append(Record(at, counts["merged"], counts["closed"]))
    return records


def with_accounts(history: History, conventions: Conventions) -> History:
    """Return the history with the role and the record of each account that has either."""
    authored: defaultdict[str, list[Pull]] = defaultdict(list)
    for pull in history.pulls:
        if pull.author and not (pull.is_incomplete and pull.merged_at is None):  # How such a PR ended is not known.
            authored[pull.author].append(pull)
    since: dict[str, datetime] = {}
    for at, login in _maintainers_acts(history, conventions):
        if login:
            since[login] = min(at, since.get(login, at))

    accounts = {}
    for login in sorted({*history.accounts, *authored, *since}):
        created_at = history.accounts[login].created_at if login in history.accounts else None
        maintainer_since = _ALWAYS if conventions.is_listed_maintainer(login) else since.get(login)
        accounts[login] = Account(login, created_at, maintainer_since, _records(authored[login], conventions))
    return replace(history, accounts=accounts)
