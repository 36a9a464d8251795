"""GitHub's GraphQL API for the fake: it serves an archive's PRs, with GitHub's page, node and point limits."""

import json
from functools import cache
from pathlib import Path

import graphql
from graphql.execution.values import get_argument_values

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
            if kind.name.endswith("Connection") or "ids" in arguments:
                size = len(arguments["ids"]) if "ids" in arguments else arguments["first"]
                assert 1 <= size <= 100
                requests, times = requests + parents, parents * size
                nodes += times
        inner = _measure(node.selection_set, kind, variables, times)
        requests, nodes = requests + inner[0], nodes + inner[1]
    return requests, nodes


def _connection(items, first, after=None):
    start = int(after or 0)
    info = {"hasNextPage": start + first < len(items), "endCursor": str(start + first)}
    return {"totalCount": len(items), "pageInfo": info, "nodes": items[start : start + first]}


def _actor(user):
    if not user or user["login"] == "ghost":
        return None
    return {"__typename": user["type"], "login": user["login"].removesuffix("[bot]")}


def _commit(sha, message=""):
    return {"__typename": "Commit", "oid": sha, "message": message} if sha else None


def _review(event):
    return {
        "state": event["state"].upper(),
        "submittedAt": event.get("submitted_at"),
        "author": _actor(event.get("user")),
        "authorAssociation": event["author_association"],
    }


def _comment(event):
    author = _actor(event.get("user") or event.get("actor"))
    return {"createdAt": event["created_at"], "author": author, "body": event.get("body") or ""}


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
    }


def _pull(file):
    """Besides an archive's keys, a test may give `edits`, and `before` on a force-push.

    On the file or an event, `forbidden` names a field that the token may not read. On the file, `null_in` names a
    connection that gets a null item.
    """
    raw, edits = file["pull"], file.get("edits", [])
    reviews = {event["id"]: _review(event) for event in file["events"] if event["event"] == "reviewed"}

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
        "__typename": "PullRequest",
        "id": f"PR_{raw['number']}",
        "number": raw["number"],
        "title": raw["title"],
        "body": raw.get("body") or "",
        "isDraft": raw.get("draft", False),
        "author": _actor(raw.get("user")),
        "baseRefOid": raw["base"]["sha"],
        "headRefOid": raw["head"]["sha"],
        "mergedBy": _actor(raw.get("merged_by")),
        "mergeCommit": _commit(raw.get("merged_at") and raw.get("merge_commit_sha")),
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
        self.files = {file["pull"]["number"]: file for file in files}
        self.now = now
        self.name = "acme/widgets"
        self.known_names = {"widgets"}  # The names that a query can ask for, without the owner.
        self.points = 0
        self.calls = []
        self.queries = []
        self.null_pulls = set()  # These are given as null, with no error.
        self.before = lambda variables: None  # A test's hook. If it returns a reply, that is sent instead.

    def _pulls(self, _, orderBy, first, after=None):
        """As on GitHub, a cursor names a place in the order, so it outlives PRs that are added or removed."""
        assert orderBy["direction"] == "DESC"

        def place(file):
            return [file["pull"][orderBy["field"].lower()], file["pull"]["number"]]

        rest = sorted(self.files.values(), key=place, reverse=True)
        if after:
            last = json.loads(after)
            rest = [file for file in rest if place(file) < last]
        page = rest[:first]
        info = {"hasNextPage": len(rest) > first, "endCursor": json.dumps(place(page[-1])) if page else None}
        nodes = [None if file["pull"]["number"] in self.null_pulls else _pull(file) for file in page]
        return {"totalCount": len(self.files), "pageInfo": info, "nodes": nodes}

    def _node(self, _, id):
        number = int(id.removeprefix("PR_"))
        if number not in self.files:
            return FileNotFoundError(f"Could not resolve to a node with the global id of '{id}'")
        return None if number in self.null_pulls else _pull(self.files[number])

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
        headers = {"Date": self.now, "x-ratelimit-remaining": str(max(0, 1000 - self.points))}
        if self.points > 1000:
            return 200, {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}, headers
        if "name" in variables and variables["name"].lower() not in self.known_names:
            error = {"type": "NOT_FOUND", "path": ["repository"], "message": "Could not resolve to a Repository"}
            return 200, {"data": {"repository": None}, "errors": [error]}, headers
        root = {
            "repository": {"nameWithOwner": self.name, "pullRequests": self._pulls},
            "node": self._node,
            "nodes": lambda info, ids: [self._node(info, one) for one in ids],
        }
        result = graphql.execute_sync(_schema(), document, root, variable_values=variables)
        content = {"data": result.data}
        for error in result.errors or ():
            kind = _ERROR_TYPES[type(error.original_error)]
            content.setdefault("errors", []).append({"type": kind, "path": error.path, "message": error.message})
        return 200, json.dumps(content).encode(), headers
