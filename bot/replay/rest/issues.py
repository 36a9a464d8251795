"""Issues and PRs as issues: lists, search, edits, labels, assignees and locks."""

from typing import Final

from msgspec import UNSET, Struct, UnsetType

from bot.history.timeline import Kind, Label
from bot.label_names import label_identity
from bot.replay.facts import assignees_of
from bot.replay.limits import MOST_NUMBERED_ISSUES, MOST_SEARCH_RESULTS
from bot.replay.messages import Refusal, Unserved
from bot.replay.rest.call import Call, created, route
from bot.replay.rest.shapes import Json, issue_json, label_json
from bot.replay.search.elsewhere import count_elsewhere
from bot.replay.session import Order, Qualifiers, Session

_ORDERS: Final[dict[str, Order]] = {
    "created": "created",
    "updated": "updated",
    "comments": "comments",
    "popularity": "comments",
}


class _NewLabel(Struct):
    name: str
    color: str = ""
    description: str | None = None


class _Labels(Struct):
    labels: list[str | _NewLabel] = []


class _Assignees(Struct):
    assignees: list[str] = []


class Edit(Struct):
    title: str | None = None
    body: str | UnsetType | None = UNSET
    state: str | None = None
    labels: list[str | _NewLabel] | None = None
    assignees: list[str] | None = None
    milestone: int | str | None = None
    base: str | None = None


def find(call: Call, qualifiers: Qualifiers, *, descending: bool = True) -> list[int]:
    """Apply the parameters that the lists of issues and of PRs share."""
    if call.get("sort") == "long-running":
        raise Unserved("a list that is sorted by long-running")
    state = call.choice("state", "open", "closed", "all")
    order = _ORDERS[call.choice("sort", *_ORDERS)]
    if call.get("direction"):
        descending = call.choice("direction", "desc", "asc") == "desc"
    qualifiers = qualifiers if state == "all" else [*qualifiers, ("is", state)]
    return call.session.replayed.index.find(call.session, qualifiers, order, descending=descending)


@route("GET", "/repo/issues")
def list_issues(call: Call) -> object:
    session = call.session
    if call.get("milestone", "none") != "none" or call.get("type", "none") != "none":
        raise Unserved("milestones and issue types")
    qualifiers = [("label", name.strip()) for name in call.get("labels").split(",") if name.strip()]
    named = {"author": call.get("creator"), "mentions": call.get("mentioned")}
    qualifiers += [(name, login) for name, login in named.items() if login]
    if assignee := call.get("assignee"):
        any_or_none = {"none": ("no", "assignee"), "*": ("-no", "assignee")}
        qualifiers.append(any_or_none.get(assignee, ("assignee", assignee)))
    if since := call.date("since"):
        qualifiers.append(("updated", f">={session.show(since)}"))
    # Far into the list, GitHub serves only a client that follows its links, which hold a cursor.
    if call.window().stop >= MOST_NUMBERED_ISSUES and not call.get("after"):
        raise Refusal(422, "Pagination with the page parameter is not supported for large datasets.")
    numbers = find(call, qualifiers)
    cursor = "made-up" if len(numbers) + len(call.window()) >= MOST_NUMBERED_ISSUES else ""
    return [issue_json(session, session.item(number)) for number in call.page(numbers, cursor=cursor)]


@route("GET", "/search/issues")
def search_issues(call: Call) -> object:
    session, query = call.session, call.get("q")
    if not query:
        raise Refusal(422, "Validation Failed: q is missing.")
    if call.window().start >= MOST_SEARCH_RESULTS:
        raise Refusal(422, "Only the first 1000 search results are available")
    if sort := call.get("sort"):
        query += f" sort:{sort}-{call.choice('order', 'desc', 'asc')}"
    numbers = session.replayed.index.search(session, query)
    found = [session.item(number) for number in call.page(numbers[:MOST_SEARCH_RESULTS])]
    items = [issue_json(session, item) | {"score": 1.0, "body": session.body(item)} for item in found]
    count = len(numbers) + count_elsewhere(session, query)
    # Octokit takes the first field after these two for the list.
    return {"total_count": count, "incomplete_results": False, "items": items, "search_type": "lexical"}


@route("GET", "/repo/issues/<int:number>")
def get_issue(call: Call, number: int) -> Json:
    return issue_json(call.session, call.session.item(number))


def _names(labels: list[str | _NewLabel]) -> list[str]:
    return [label if isinstance(label, str) else label.name for label in labels]


def _set_assignees(session: Session, number: int, logins: list[str]) -> None:
    before = assignees_of(session.item(number))
    changes: list[tuple[Kind, str]] = [("unassigned", login) for login in before if login not in logins]
    changes += [("assigned", login) for login in logins if login not in before]
    for kind, login in changes:
        session.add_event(number, kind, login)


def apply_edit(session: Session, number: int, edit: Edit) -> None:
    if edit.base:
        raise Unserved("a change of a PR's base branch")
    if edit.state:
        if edit.state.lower() not in ("open", "closed"):
            raise Refusal(422, "Validation Failed: state must be open or closed.")
        session.set_open(number, is_open=edit.state.lower() == "open")
    session.edit(number, title=edit.title, body=None if edit.body is UNSET else edit.body or "")
    if edit.labels is not None:
        session.set_labels(number, _names(edit.labels))
    if edit.assignees is not None:
        _set_assignees(session, number, edit.assignees)
    if edit.milestone:
        session.note_write(number, f"set the milestone {edit.milestone}")


@route("PATCH", "/repo/issues/<int:number>")
@route("POST", "/repo/issues/<int:number>")
def edit_issue(call: Call, number: int) -> object:
    apply_edit(call.session, number, call.body(Edit))
    return get_issue(call, number)


@route("POST", "/repo/issues")
def open_issue(call: Call) -> object:
    edit = call.body(Edit)
    if not edit.title:
        raise Refusal(422, "Validation Failed: title is missing.")
    return created(edit_issue(call, call.session.open_issue(edit.title, edit.body or "")))


@route("POST", "/repo/issues/<int:number>/assignees")
def add_assignees(call: Call, number: int) -> object:
    _set_assignees(call.session, number, assignees_of(call.session.item(number)) + call.body(_Assignees).assignees)
    return created(get_issue(call, number))


@route("DELETE", "/repo/issues/<int:number>/assignees")
def remove_assignees(call: Call, number: int) -> object:
    removed = call.body(_Assignees).assignees
    _set_assignees(call.session, number, [one for one in assignees_of(call.session.item(number)) if one not in removed])
    return get_issue(call, number)


@route("PUT", "/repo/issues/<int:number>/lock")
def lock(call: Call, number: int) -> None:
    call.session.add_event(number, "locked")


@route("DELETE", "/repo/issues/<int:number>/lock")
def unlock(call: Call, number: int) -> None:
    call.session.add_event(number, "unlocked")


@route("GET", "/repo/labels")
def list_labels(call: Call) -> object:
    labels = sorted(call.session.labels(), key=lambda label: label_identity(label.name))
    return [label_json(call.session, label) for label in call.page(labels)]


@route("GET", "/repo/labels/<path:name>")
def get_label(call: Call, name: str) -> Json:
    if label := call.session.label_by_name(name):
        return label_json(call.session, label)
    raise Refusal(404, "Not Found")


@route("POST", "/repo/labels")
def create_label(call: Call) -> object:
    session, new = call.session, call.body(_NewLabel)
    if session.label(new.name):
        raise Refusal(422, "Validation Failed", [{"resource": "Label", "code": "already_exists", "field": "name"}])
    label = session.create_label(Label(new.name, new.color, new.description or ""))
    session.note_write(None, f"made the label {new.name}")
    return created(label_json(session, label))


@route("PATCH", "/repo/labels/<path:name>")
def restyle_label(call: Call, name: str) -> object:
    """Agents set a label's colour before they use it. The list of labels stays as it is."""
    label, changes = get_label(call, name), call.body(dict[str, str | None])
    if label_identity(changes.get("new_name") or name) != label_identity(name):
        raise Unserved("a change of a label's name")
    call.session.note_write(None, f"restyled the label {name}")
    return label | {field: changes[field] for field in ("color", "description") if changes.get(field)}


def _labels_on(call: Call, number: int) -> list[Json]:
    return [label_json(call.session, label) for label in call.session.labels_on(call.session.item(number))]


def _names_on(call: Call, number: int) -> list[str]:
    return [label["name"] for label in _labels_on(call, number)]


def _names_sent(call: Call) -> list[str]:
    """GitHub takes the list by itself, or under `labels`."""
    is_list = call.request.body.lstrip().startswith(b"[")
    return _names(call.body(list[str | _NewLabel]) if is_list else call.body(_Labels).labels)


@route("GET", "/repo/issues/<int:number>/labels")
def list_labels_on(call: Call, number: int) -> object:
    return call.page(_labels_on(call, number))


@route("POST", "/repo/issues/<int:number>/labels")
def add_labels(call: Call, number: int) -> object:
    call.session.set_labels(number, _names_on(call, number) + _names_sent(call))
    return _labels_on(call, number)


@route("PUT", "/repo/issues/<int:number>/labels")
def set_labels(call: Call, number: int) -> object:
    call.session.set_labels(number, _names_sent(call))
    return _labels_on(call, number)


@route("DELETE", "/repo/issues/<int:number>/labels")
def remove_labels(call: Call, number: int) -> None:
    call.session.set_labels(number, [])


@route("DELETE", "/repo/issues/<int:number>/labels/<path:name>")
def remove_label(call: Call, number: int, name: str) -> object:
    before = _names_on(call, number)
    after = [one for one in before if label_identity(one) != label_identity(name)]
    if after == before:
        raise Refusal(404, "Label does not exist")
    call.session.set_labels(number, after)
    return _labels_on(call, number)
