"""The events of a PR or an issue, and its timeline."""

from typing import Final

from bot.history.timeline import Event, Issue, Label, Pull
from bot.replay.ids import node_id
from bot.replay.rest.call import Call, route
from bot.replay.rest.comments import comment_json
from bot.replay.rest.commits import commits_of, git_commit_json
from bot.replay.rest.pulls import review_json
from bot.replay.rest.shapes import Json, api_url, issue_json, known_revision, label_json, user_json
from bot.replay.session import Session

_NAMES: Final = {
    "ready": "ready_for_review",
    "drafted": "convert_to_draft",
    "queued": "added_to_merge_queue",
    "base_deleted": "base_ref_deleted",
    "retargeted": "base_ref_changed",
}


def _details(session: Session, item: Issue, place: int) -> Json:
    event = item.events[place]
    match event.kind:
        case "labeled" | "unlabeled":
            label = label_json(session, session.label(event.label) or Label(event.label))
            return {"label": {"name": label["name"], "color": label["color"]}}
        case "renamed":
            later = (one.previous_title for one in item.events[place + 1 :] if one.kind == "renamed")
            return {"rename": {"from": event.previous_title, "to": next(later, item.title)}}
        case "assigned" | "unassigned":
            return {"assignee": user_json(session, event.account), "assigner": user_json(session, event.actor)}
        case "review_requested":
            reviewer = {"requested_reviewer": user_json(session, event.account)} if event.account else {}
            return {"review_requester": user_json(session, event.actor), **reviewer}
        case "locked":
            return {"lock_reason": None}
    return {}


def _event_json(session: Session, event_id: int, event: Event) -> Json:
    commit = event.closing_commit or None
    return {
        "id": event_id,
        "node_id": node_id("IssueEvent", event_id),
        "url": api_url(session, f"issues/events/{event_id}"),
        "event": _NAMES.get(event.kind, event.kind),
        "actor": user_json(session, event.actor),
        "commit_id": commit,
        "commit_url": commit and api_url(session, f"commits/{commit}"),
        "created_at": session.show(event.at),
        "performed_via_github_app": None,
    }


def _events_json(session: Session, item: Issue) -> list[Json]:
    """A request for changes is shown as its review, and a merge as the two events that GitHub has for it."""
    events = session.events(item)
    shown = [
        _event_json(session, event_id, event) | _details(session, item, place)
        for place, (event_id, event) in enumerate(events.items())
        if event.kind != "changes_requested"
    ]
    if isinstance(item, Pull) and item.merged_at:
        close = Event("closed", item.merged_at, item.merged_by)
        last_id = max(events, default=0)
        shown.append(_event_json(session, last_id + 1, close) | {"event": "merged"})
        if not any(event.kind == "closed" and event.at >= item.merged_at for event in item.events):
            shown.append(_event_json(session, last_id + 2, close))
    return sorted(shown, key=lambda one: one["created_at"])


@route("GET", "/repo/issues/<int:number>/events")
def list_events(call: Call, number: int) -> object:
    return call.page(_events_json(call.session, call.session.item(number)))


def _references_json(session: Session, item: Issue) -> list[Json]:
    """Find the PRs and issues whose bodies refer to an item."""
    session.note_stand_in("cross-references, derived from the bodies of PRs and issues")
    digits, references = str(item.number), []
    for number, today in session.replayed.history.by_number.items():
        texts = [today.body, *(edit.text for edit in today.edits or ())]
        source = session.past.item(number) if any(text and digits in text for text in texts) else None
        if source and number != item.number:
            if item.number not in [one.number for one in session.past.mentioned_in(source.body)]:
                continue
            at = session.show(max(source.created_at, item.created_at))
            references.append(
                {
                    "event": "cross-referenced",
                    "actor": user_json(session, source.author),
                    "source": {"type": "issue", "issue": issue_json(session, session.item(number))},
                    "created_at": at,
                    "updated_at": at,
                }
            )
    return references


@route("GET", "/repo/issues/<int:number>/timeline")
def list_timeline(call: Call, number: int) -> object:
    session, item = call.session, call.session.item(number)
    comments = [comment_json(session, item, *one) for one in session.comments(item).items()]
    entries = [one | {"event": "commented", "actor": one["user"]} for one in comments]
    entries += _events_json(session, item) + _references_json(session, item)
    dated = [(entry["created_at"], entry) for entry in entries]
    if isinstance(item, Pull):
        reviews = [review_json(session, item, *one) for one in session.reviews(item).items()]
        dated += [(one["submitted_at"], one | {"event": "reviewed", "state": one["state"].lower()}) for one in reviews]
        commits = [git_commit_json(session, one) for one in commits_of(session, known_revision(session, item).commits)]
        dated += [(one["committer"]["date"], one | {"event": "committed"}) for one in commits]
    return call.page([entry for _, entry in sorted(dated, key=lambda one: one[0])])
