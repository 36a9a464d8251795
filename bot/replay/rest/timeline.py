"""The events of a PR or an issue, and its timeline."""

from typing import Final

from bot.history.timeline import Issue, Label
from bot.replay import timeline
from bot.replay.ids import node_id
from bot.replay.rest.call import Call, route
from bot.replay.rest.comments import comment_json
from bot.replay.rest.commits import commits_of, git_commit_json
from bot.replay.rest.pulls import review_json
from bot.replay.rest.shapes import Json, api_url, issue_json, label_json, user_json
from bot.replay.session import Session

_NAMES: Final = {
    "ready": "ready_for_review",
    "drafted": "convert_to_draft",
    "queued": "added_to_merge_queue",
    "base_deleted": "base_ref_deleted",
    "retargeted": "base_ref_changed",
}


def _details(session: Session, entry: timeline.Happened) -> Json:
    event = entry.event
    match event.kind:
        case "labeled" | "unlabeled":
            label = label_json(session, session.label(event.label) or Label(event.label))
            return {"label": {"name": label["name"], "color": label["color"]}}
        case "renamed":
            return {"rename": {"from": event.previous_title, "to": entry.new_title}}
        case "assigned" | "unassigned":
            return {"assignee": user_json(session, event.account), "assigner": user_json(session, event.actor)}
        case "review_requested":
            reviewer = {"requested_reviewer": user_json(session, event.account)} if event.account else {}
            return {"review_requester": user_json(session, event.actor), **reviewer}
        case "locked":
            return {"lock_reason": None}
    return {}


def _event_json(session: Session, entry: timeline.Happened | timeline.Merged) -> Json:
    if isinstance(entry, timeline.Merged):
        name, actor, commit, details = "merged", entry.actor, None, {}
    else:
        event, details = entry.event, _details(session, entry)
        name, actor, commit = _NAMES.get(event.kind, event.kind), event.actor, event.closing_commit or None
    return {
        "id": entry.id,
        "node_id": node_id("IssueEvent", entry.id),
        "url": api_url(session, f"issues/events/{entry.id}"),
        "event": name,
        "actor": user_json(session, actor),
        "commit_id": commit,
        "commit_url": commit and api_url(session, f"commits/{commit}"),
        "created_at": session.show(entry.at),
        "performed_via_github_app": None,
        **details,
    }


def _entry_json(session: Session, item: Issue, entry: timeline.Entry) -> Json:
    match entry:
        case timeline.Commented():
            comment = comment_json(session, item, entry.id, entry.comment)
            return comment | {"event": "commented", "actor": comment["user"]}
        case timeline.Reviewed():
            review = review_json(session, session.pull(item.number), entry.id, entry.review)
            return review | {"event": "reviewed", "state": review["state"].lower()}
        case timeline.Committed():
            [commit] = commits_of(session, [entry.commit])
            return git_commit_json(session, commit) | {"event": "committed"}
        case timeline.Referenced():
            return {
                "event": "cross-referenced",
                "actor": user_json(session, entry.source.author),
                "source": {"type": "issue", "issue": issue_json(session, entry.source)},
                **dict.fromkeys(["created_at", "updated_at"], session.show(entry.at)),
            }
    return _event_json(session, entry)


@route("GET", "/repo/issues/<int:number>/events")
def list_events(call: Call, number: int) -> object:
    session = call.session
    return [_event_json(session, entry) for entry in call.page(timeline.events_of(session, session.item(number)))]


@route("GET", "/repo/issues/<int:number>/timeline")
def list_timeline(call: Call, number: int) -> object:
    session, item = call.session, call.session.item(number)
    return [_entry_json(session, item, entry) for entry in call.page(timeline.timeline_of(session, item))]
