"""Facts about an issue, a PR or an account that the history does not store. REST and GraphQL both read them here."""

from datetime import datetime, timedelta
from typing import Final

from bot.history.rewind import revision_at
from bot.history.timeline import Issue, Pull, Review, Revision
from bot.replay.session import MADE_UP_BASE, Session

NEUTRAL_AGE: Final = timedelta(days=5 * 365)


def assignees_of(item: Issue) -> list[str]:
    last = {event.account: event.kind for event in item.events if event.kind in ("assigned", "unassigned")}
    return [login for login, kind in last.items() if login and kind == "assigned"]


def requested_reviewers(pull: Pull) -> list[str]:
    """Return the accounts that were asked for a review and have not given one since."""
    asked = {event.account: event.at for event in pull.events if event.kind == "review_requested"}
    reviewed = {review.author: review.at for review in pull.reviews or ()}
    return [login for login, at in asked.items() if login and (login not in reviewed or reviewed[login] < at)]


def is_locked(item: Issue) -> bool:
    return [event.kind for event in item.events if event.kind in ("locked", "unlocked")][-1:] == ["locked"]


def review_state(review: Review) -> str:
    return "DISMISSED" if review.dismissed_at else review.state


def head_branch(pull: Pull) -> str:
    return pull.head_branch or f"pull-{pull.number}"


def fork_owner(pull: Pull) -> str | None:
    """Return the owner of the fork that a PR comes from, who is taken to be its author."""
    return (pull.author or "ghost") if pull.is_from_fork else None


def known_revision(session: Session, pull: Pull) -> Revision:
    """Return the PR's code, or where that is not known a revision with made-up SHAs and no changes."""
    if revision := revision_at(pull, session.at):
        return revision
    session.note_stand_in("made-up SHAs and a size of zero, for a PR whose code is not known")
    return Revision(session.at, base=MADE_UP_BASE, head=f"{pull.number:a>40}")


def is_mergeable(session: Session, pull: Pull) -> bool | None:
    """Say that an open PR has no conflicts, as GitHub keeps no past of them. For a closed PR it is unknown."""
    session.note_stand_in("mergeability and maintainers' right to push, which are the same for every open PR")
    return None if pull.closed_at else True


def merge_state(session: Session, pull: Pull) -> str:
    return "clean" if is_mergeable(session, pull) else "unknown"


def account_created_at(session: Session, login: str) -> datetime:
    """Return when an account was made, if it had opened something by the instant, and otherwise a neutral date.

    The history knows the other accounts only from later events, so their real dates would show who came later.
    """
    created_at = session.past.account(login).created_at
    items = session.replayed.history.by_number.values()
    if created_at and any(item.author == login and item.created_at <= session.at for item in items):
        return created_at
    session.note_stand_in("an account's age of five years, where it is not known")
    return session.at - NEUTRAL_AGE
