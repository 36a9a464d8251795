"""GitHub's GraphQL API for the fake: it serves an archive, with GitHub's page, node and point limits.

It also counts the time that GitHub would take, without waiting for it. A public measurement gives about 0.1 s for a PR
that is read with its connections. How that divides is assumed: 10 ms for an item's own fields, and 45 ms for each page
of one of its connections, however it is filtered. So a PR with its timeline and its reviews costs 0.1 s.
"""

import json
from bisect import bisect_left
from functools import cache, partial
from pathlib import Path

import graphql
from graphql.execution.values import get_argument_values

_ITEM_MS, _CONNECTION_MS, _TIMEOUT_MS = 10, 45, 10_000
_ERROR_TYPES = {PermissionError: "FORBIDDEN", FileNotFoundError: "NOT_FOUND"}
_TYPES = {"renamed": "RenamedTitle", "reviewed": "PullRequestReview", "committed": "PullRequestCommit"}


@cache
def _schema():
    return graphql.build_schema(Path(__file__).with_name("schema.graphql").read_text())


@cache
def _parse(query):
    document = graphql.parse(query)
    assert graphql.validate(_schema(), document) == []
    return document


def _measure(selections, parent, variables, parents=1):
    """The requests and the nodes that a selection can need, as GitHub's documentation counts them."""
    requests = nodes = 0
    for node in selections.selections if selections else ():
        kind, times = parent, parents
        if isinstance(node, graphql.InlineFragmentNode):
            kind = _schema().get_type(node.type_condition.name.value)
        elif node.selection_set:
            field = parent.fields[node.name.value]
            kind, arguments = graphql.get_named_type(field.type), get_argument_values(field, node, variables)
            if "first" in arguments or "ids" in arguments:
                size = len(arguments["ids"]) if "ids" in arguments else arguments["first"]
                assert 1 <= size <= 100
                requests, times = requests + parents, parents * size
                nodes += times
        inner = _measure(node.selection_set, kind, variables, times)
        requests, nodes = requests + inner[0], nodes + inner[1]
    return requests, nodes


def _milliseconds(data):
    """Return the time that GitHub would take to compute this reply."""
    repository = data.get("repository") or {}
    listed = (repository.get("listing") or {}).get("nodes") or ()
    items = filter(None, [*listed, *(data.get("nodes") or ()), data.get("node"), repository.get("node")])
    return sum(
        _ITEM_MS + _CONNECTION_MS * sum(isinstance(value, dict) and "pageInfo" in value for value in item.values())
        for item in items
    )


def _place(kind, order, file):
    return [file[kind][order.lower()], file[kind]["number"]]


def _connection(items, first, after=None):
    start = int(after or 0)
    info = {"hasNextPage": start + first < len(items), "endCursor": str(start + first)}
    return {"totalCount": len(items), "pageInfo": info, "nodes": items[start : start + first]}


def _actor(user):
    if not user or user["login"] == "ghost":
        return None
    login = user["login"].removesuffix("[bot]")
    return {"__typename": user["type"], "login": login, "createdAt": user.get("created_at")}


def _commit(sha, message=""):
    return {"__typename": "Commit", "oid": sha, "message": message} if sha else None


def _comment(event):
    at, updated = event.get("created_at"), event.get("updated_at")
    return {
        "createdAt": at,
        "lastEditedAt": updated if at and updated != at else None,
        "author": _actor(event.get("user") or event.get("actor")),
        "body": event.get("body") or "",
        "path": event.get("path"),
    }


def _review(file, event):
    def comments(_, **page):
        own = [one for one in file.get("comments", ()) if one.get("pull_request_review_id") == event["id"]]
        return _connection([_comment(one) for one in own], **page)

    return _comment(event) | {
        "__typename": "PullRequestReview",
        "id": f"PR_{_raw(file)['number']}_{event['id']}",
        "state": event["state"].upper(),
        "submittedAt": event.get("submitted_at"),
        "authorAssociation": event["author_association"],
        "comments": comments,
    }


def _raw(file):
    return file.get("pull") or file["issue"]


def _refuse(*_, **__):
    raise PermissionError("Resource not accessible by integration")


def _item(event, reviews):
    if event.get("forbidden"):
        return _item(event | {"forbidden": None}, reviews) | {event["forbidden"]: _refuse}
    name, dismissed = event["event"], event.get("dismissed_review") or {}
    kind = _TYPES.get(name) or name.title().replace("_", "")
    return {
        "__typename": kind if kind.startswith("PullRequest") else f"{kind}Event",
        "createdAt": event.get("created_at"),
        "actor": _actor(event.get("actor")),
        "label": event.get("label"),
        "closer": _commit(event.get("commit_id")),
        "previousTitle": (event.get("rename") or {}).get("from"),
        "previousReviewState": dismissed.get("state", "").upper(),
        "review": reviews.get(dismissed.get("review_id")),
        "commit": _commit(event.get("sha"), event.get("message")),
        "beforeCommit": _commit(event.get("before")),
        "afterCommit": _commit(event.get("commit_id")),
        "assignee": _actor(event.get("assignee")),
        "requestedReviewer": _actor(event.get("requested_reviewer")),
        "previousRefName": event.get("previous_base", ""),
        "oldBase": event.get("previous_base", ""),
    }


def _pull_fields(raw):
    head_repo, base_repo = ((raw[end].get("repo") or {}).get("full_name") for end in ("head", "base"))
    return {
        "__typename": "PullRequest",
        "id": f"PR_{raw['number']}",
        "isDraft": raw.get("draft", False),
        "isCrossRepository": head_repo != base_repo,
        "baseRefName": raw["base"].get("ref", ""),
        "headRefName": raw["head"].get("ref", ""),
        "baseRefOid": raw["base"]["sha"],
        "headRefOid": raw["head"]["sha"],
        "mergedBy": _actor(raw.get("merged_by")),
        "mergeCommit": _commit(raw.get("merged_at") and raw.get("merge_commit_sha")),
    }


def _pull_or_issue(file):
    """Besides an archive's keys, a test may give `edits`, `before` on a force-push and `previous_base`.

    On the file or an event, `forbidden` names a field that the token may not read. On the file, `null_in` names a
    connection that gets a null item.
    """
    raw, edits = _raw(file), file.get("edits", [])
    reviews = {event["id"]: _review(file, event) for event in file["events"] if event["event"] == "reviewed"}

    comments = [_comment(event) for event in file["events"] if event["event"] == "commented"]

    def connection(name, items, **page):
        return _connection([*items, None] if file.get("null_in") == name else items, **page)

    def timeline(_, first, itemTypes, after=None):
        wanted = {name.title().replace("_", "") for name in itemTypes}
        items = [_item(event, reviews) for event in file["events"]]
        return connection(
            "timelineItems", [item for item in items if item["__typename"] in wanted], first=first, after=after
        )

    fields = {
        **{f"{name}At": raw.get(f"{name}_at") for name in ("created", "updated", "closed", "merged")},
        **(_pull_fields(raw) if "pull" in file else {"__typename": "Issue", "id": f"I_{raw['number']}"}),
        "number": raw["number"],
        "title": raw["title"],
        "body": raw.get("body") or "",
        "author": _actor(raw.get("user")),
        "lastEditedAt": max((edit["editedAt"] for edit in edits), default=None),
        "comments": lambda _, **page: connection("comments", comments, **page),
        "reviews": lambda _, states, **page: _connection([r for r in reviews.values() if r["state"] in states], **page),
        "userContentEdits": lambda _, **page: connection("userContentEdits", edits, **page),
        "timelineItems": timeline,
    }
    if "forbidden" in file:
        fields[file["forbidden"]] = _refuse
    return fields


class FakeGraphQL:
    def __init__(self, files, now="Thu, 01 Jan 2026 00:00:00 GMT"):
        self.files = {_raw(file)["number"]: file for file in files}
        self.labels = []
        self.default_branch = "main"
        self.may_read_issues = True
        self.most_points = 1000
        self.now = now
        self.name = "acme/widgets"
        self.known_names = {"widgets"}  # The names that a query can ask for, without the owner.
        self.points = 0
        self.seconds = 0.0  # Of computing, of which GitHub allows 60 a minute.
        self.timeouts = 0
        self.calls = []
        self.queries = []
        self.null_pulls = set()  # These are given as null, with no error.
        self.before = lambda variables: None  # A test's hook. If it returns a reply, that is sent instead.

    def ordered(self, kind, order):
        return sorted((file for file in self.files.values() if kind in file), key=partial(_place, kind, order))

    def _list(self, kind, _, orderBy=None, first=None, after=None):
        """As on GitHub, a cursor names a place in the order, so it outlives PRs that are added or removed."""
        if first is None:
            return {"totalCount": sum(kind in file for file in self.files.values())}
        assert orderBy["direction"] == "DESC"
        if kind == "issue" and not self.may_read_issues:
            _refuse()
        files, place = self.ordered(kind, orderBy["field"]), partial(_place, kind, orderBy["field"])
        left = bisect_left(files, json.loads(after), key=place) if after else len(files)
        page = files[max(0, left - first) : left][::-1]
        info = {"hasNextPage": left > first, "endCursor": json.dumps(place(page[-1])) if page else None}
        nodes = [None if file[kind]["number"] in self.null_pulls else _pull_or_issue(file) for file in page]
        return {"totalCount": len(files), "pageInfo": info, "nodes": nodes}

    def _by_number(self, kind, _, number):
        if kind not in self.files.get(number, ()):
            raise FileNotFoundError(f"Could not resolve to a node with the number of {number}.")
        return _pull_or_issue(self.files[number])

    def _node(self, _, id):
        number, *review_id = map(int, id.split("_")[1:])
        if number not in self.files:
            return FileNotFoundError(f"Could not resolve to a node with the global id of '{id}'")
        file = self.files[number]
        if review_id:
            return _review(file, next(event for event in file["events"] if [event.get("id")] == review_id))
        return None if number in self.null_pulls else _pull_or_issue(file)

    def __call__(self, body):
        document, variables = _parse(body["query"]), body["variables"]
        self.calls.append(variables)
        self.queries.append(body["query"])
        if reply := self.before(variables):
            return reply
        coerced = graphql.get_variable_values(_schema(), document.definitions[0].variable_definitions, variables)
        requests, nodes = _measure(document.definitions[0].selection_set, _schema().query_type, coerced)
        assert nodes <= 500_000
        self.points += max(1, int(requests / 100 + 0.5))
        headers = {"Date": self.now, "x-ratelimit-remaining": str(max(0, self.most_points - self.points))}
        if self.points > self.most_points:
            return 200, {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}, headers
        if "name" in variables and variables["name"].lower() not in self.known_names:
            error = {"type": "NOT_FOUND", "path": ["repository"], "message": "Could not resolve to a Repository"}
            return 200, {"data": {"repository": None}, "errors": [error]}, headers
        root = {
            "repository": {
                "databaseId": 1,
                "nameWithOwner": self.name,
                "defaultBranchRef": {"name": self.default_branch},
                "labels": lambda _, **page: _connection(self.labels, **page),
                "pullRequests": partial(self._list, "pull"),
                "pullRequest": partial(self._by_number, "pull"),
                "issue": partial(self._by_number, "issue"),
                "issues": partial(self._list, "issue"),
            },
            "node": self._node,
            "nodes": lambda info, ids: [self._node(info, one) for one in ids],
        }
        result = graphql.execute_sync(_schema(), document, root, variable_values=variables)
        milliseconds = _milliseconds(result.data or {})
        self.seconds += min(milliseconds, _TIMEOUT_MS) / 1000
        if milliseconds >= _TIMEOUT_MS:
            self.timeouts += 1
            return 502, {"message": "We couldn't respond to your request in time."}, headers
        content = {"data": result.data}
        for error in result.errors or ():
            kind = _ERROR_TYPES[type(error.original_error)]
            content.setdefault("errors", []).append({"type": kind, "path": error.path, "message": error.message})
        return 200, json.dumps(content).encode(), headers
