"""Comments in the conversation, and reactions."""

from typing import Literal

from msgspec import Struct

from bot.history.timeline import MAX_COMMENT_LENGTH, Comment, Issue
from bot.replay.ids import node_id
from bot.replay.rest.call import Call, created, route
from bot.replay.rest.shapes import Json, api_url, user_json, web_url
from bot.replay.session import AGENT, Session


class _Text(Struct):
    body: str


class _Reaction(Struct):
    content: Literal["+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes"]


def authored_json(session: Session, kind: str, comment_id: int, comment: Comment) -> Json:
    """Return the fields that comments of every kind and reviews have in common."""
    if len(comment.text) == MAX_COMMENT_LENGTH:
        session.note_stand_in(f"a comment that is cut at {MAX_COMMENT_LENGTH} characters")
    return {
        "id": comment_id,
        "node_id": node_id(kind, comment_id),
        "body": comment.text,
        "user": user_json(session, comment.author),
        "author_association": session.association(comment.author),
    }


def dates_json(session: Session, comment: Comment) -> Json:
    return {"created_at": session.show(comment.at), "updated_at": session.show(comment.edited_at or comment.at)}


def comment_json(session: Session, item: Issue, comment_id: int, comment: Comment) -> Json:
    if not comment.text:
        session.note_stand_in("an empty comment, where its text at the instant is not known")
    return {
        **authored_json(session, "IssueComment", comment_id, comment),
        **dates_json(session, comment),
        "url": api_url(session, f"issues/comments/{comment_id}"),
        "html_url": f"{web_url(session, item)}#issuecomment-{comment_id}",
        "issue_url": api_url(session, f"issues/{item.number}"),
    }


def updated_since(call: Call, comments: dict[int, Comment]) -> list[tuple[int, Comment]]:
    since = call.date("since")
    return [(key, one) for key, one in comments.items() if not since or (one.edited_at or one.at) >= since]


@route("GET", "/repo/issues/<int:number>/comments")
def list_comments(call: Call, number: int) -> object:
    session, item = call.session, call.session.item(number)
    return [comment_json(session, item, *one) for one in call.page(updated_since(call, session.comments(item)))]


@route("GET", "/repo/issues/comments/<int:comment_id>")
def get_comment(call: Call, comment_id: int) -> object:
    item, comment = call.session.comment(comment_id)
    return comment_json(call.session, item, comment_id, comment)


@route("POST", "/repo/issues/<int:number>/comments")
def add_comment(call: Call, number: int) -> object:
    return created(get_comment(call, call.session.add_comment(number, call.body(_Text).body)))


@route("PATCH", "/repo/issues/comments/<int:comment_id>")
def edit_comment(call: Call, comment_id: int) -> object:
    call.session.edit_comment(comment_id, call.body(_Text).body)
    return get_comment(call, comment_id)


@route("DELETE", "/repo/issues/comments/<int:comment_id>")
def delete_comment(call: Call, comment_id: int) -> None:
    call.session.delete_comment(comment_id)


def _reactions(session: Session, number: int, comment_id: int) -> tuple[Issue, list[Json]]:
    item = session.comment(comment_id)[0] if comment_id else session.item(number)
    return item, session.posted[f"reactions/{number}/{comment_id}"]


@route("GET", "/repo/issues/<int:number>/reactions", "/repo/issues/comments/<int:comment_id>/reactions")
def list_reactions(call: Call, number: int = 0, comment_id: int = 0) -> object:
    _, reactions = _reactions(call.session, number, comment_id)
    call.session.note_stand_in("no reactions but the agent's own")
    return call.page([one for one in reactions if call.get("content") in ("", one["content"])])


@route("POST", "/repo/issues/<int:number>/reactions", "/repo/issues/comments/<int:comment_id>/reactions")
def react(call: Call, number: int = 0, comment_id: int = 0) -> object:
    session, content = call.session, call.body(_Reaction).content
    item, reactions = _reactions(session, number, comment_id)
    session.note_write(item.number, f"reacted with {content}")
    reaction_id = max((one["id"] for one in reactions), default=0) + 1
    reactions.append(
        {
            "id": reaction_id,
            "node_id": node_id("Reaction", reaction_id),
            "user": user_json(session, AGENT),
            "content": content,
            "created_at": session.show(session.written_at),
        }
    )
    return created(reactions[-1])


@route(
    "DELETE",
    "/repo/issues/<int:number>/reactions/<int:reaction_id>",
    "/repo/issues/comments/<int:comment_id>/reactions/<int:reaction_id>",
)
def remove_reaction(call: Call, reaction_id: int, number: int = 0, comment_id: int = 0) -> None:
    item, reactions = _reactions(call.session, number, comment_id)
    call.session.note_write(item.number, "removed a reaction")
    reactions[:] = [one for one in reactions if one["id"] != reaction_id]
