"""The event that fired at a task's instant, as GitHub's webhook spells it."""

from typing import Final, NamedTuple

from bot.replay.rest.shapes import pull_json, repository_json, user_json
from bot.replay.session import Session

# A webhook spells these in every repository, while the REST API may leave them out.
_SETTINGS: Final = {"is_template": False, "web_commit_signoff_required": False, "topics": [], "custom_properties": {}}


class Event(NamedTuple):
    name: str
    payload: dict[str, object]


def fired_event(session: Session, name: str, activity: str | None = None) -> Event:
    """Return the PR's last `ready_for_review`, or else its `opened`, as the event of this name.

    With the `activity` "opened", return the `opened` event even of a PR that was marked ready later. As on GitHub,
    that event says `draft: true` if the PR began as a draft.

    Every agent is given the event and few read all of it, so the stand-ins in it do not count as read.
    """
    session = Session(session.replayed, session.number, session.at, session.at + session.shift)
    pull = session.pull(session.number)
    draft_changes = [event for event in pull.events if event.kind in ("ready", "drafted")]
    ready = next((event for event in reversed(draft_changes) if event.kind == "ready"), None)
    pull_request = pull_json(session, pull)
    if ready and activity == "opened":
        ready = None
        pull_request["draft"] = draft_changes[0].kind == "ready"
    if pull_request["author_association"] == "FIRST_TIME_CONTRIBUTOR":  # GitHub says that only on a later read.
        pull_request["author_association"] = "NONE"
    pull_request.setdefault("rebaseable", None)
    for side in ("base", "head"):
        pull_request[side]["repo"] = _SETTINGS | pull_request[side]["repo"]
    payload: dict[str, object] = {
        "action": "ready_for_review" if ready else "opened",
        "number": pull.number,
        "pull_request": pull_request,
        "repository": _SETTINGS | repository_json(session),
        "sender": user_json(session, ready.actor if ready else pull.author),
    }
    return Event(name, payload)


def repository_event(session: Session, name: str, **details: object) -> Event:
    """Return an event that is about no PR, such as `schedule`. An admin stands in for whoever caused it."""
    session = Session(session.replayed, session.number, session.at, session.at + session.shift)
    earliest = min(session.maintainers, key=session.maintainers.__getitem__, default=session.owner)
    sender = user_json(session, session.owner if session.is_owned_by_person else earliest)
    return Event(name, {**details, "repository": _SETTINGS | repository_json(session), "sender": sender})
