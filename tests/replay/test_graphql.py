import json
from types import SimpleNamespace

import pytest
from graphql import get_named_type, is_leaf_type, is_required_argument
from support.builders import at, event, pull
from support.replayed_project import HEAD, items_at_day_ten, searchable

from bot.history.timeline import ChangedFile, Check, Comment, Commit, Edit, Issue, Review, Revision
from bot.replay.graphql.execute import respond, schema
from bot.replay.graphql.query import Query
from bot.replay.graphql.views import resolve_field, resolve_type
from bot.replay.ids import node_id
from bot.replay.messages import Refusal, Request, Unserved
from bot.replay.rest.shapes import pull_json
from bot.replay.session import Entry, GitCommit

PULL_ID = node_id("PullRequest", 1)


def ask(session, query, **variables):
    body = json.dumps({"query": query, "variables": variables}).encode()
    return json.loads(respond(session, Request("POST", "api.github.com", "/graphql", body=body)).body)


def in_repository(selection):
    return '{repository(owner: "acme", name: "widgets") {' + selection + "}}"


def read(session, selection):
    reply = ask(session, in_repository(f"it: {selection}"))
    assert "errors" not in reply
    return reply["data"]["repository"]["it"]


def numbers(connection):
    return [node["number"] for node in connection["nodes"]]


@pytest.fixture
def session():
    return searchable(*items_at_day_ten())


def test_node_ids_are_those_of_rest(session):
    rest = pull_json(session, session.pull(1))
    found = read(session, "pullRequest(number: 1) {id author {...on User {id}} labels(first: 1) {nodes {id}}}")
    ids = [found["id"], found["author"]["id"], found["labels"]["nodes"][0]["id"]]
    assert ids == [rest["node_id"], rest["user"]["node_id"], rest["labels"][0]["node_id"]]
    assert [
        node["id"] for node in ask(session, "query($ids: [ID!]!) {nodes(ids: $ids) {id}}", ids=ids)["data"]["nodes"]
    ] == ids


@pytest.mark.parametrize(
    ("size", "cursor", "more", "edge", "pages"),
    [
        ("first", "after", "hasNextPage", "endCursor", [[1, 2], [3, 4], [5]]),
        ("last", "before", "hasPreviousPage", "startCursor", [[4, 5], [2, 3], [1]]),
    ],
)
def test_a_connection_pages_both_ways(size, cursor, more, edge, pages):
    session = searchable(*(pull(number=number, created_at=at(number)) for number in range(1, 6)))
    seen, info = [], {more: True, edge: None}
    while info[more]:
        paging = f"{size}: 2, {cursor}: {json.dumps(info[edge])}"
        page = read(session, f"pullRequests({paging}) {{nodes {{number}} pageInfo {{{more} {edge}}}}}")
        seen, info = [*seen, numbers(page)], page["pageInfo"]
    assert seen == pages


@pytest.mark.parametrize(
    ("paging", "cause"),
    [
        ("(first: 101)", "limit of 100"),
        ("(last: -1)", "limit of 100"),
        ("", "must provide"),
        ("(first: 1, last: 1)", "both"),
        ('(first: 1, after: "é")', "valid cursor"),
    ],
)
def test_bad_paging_is_refused(session, paging, cause):
    assert cause in ask(session, in_repository(f"pullRequests{paging} {{nodes {{id}}}}"))["errors"][0]["message"]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ("states: OPEN", [1]),
        ("states: CLOSED", [4]),
        ("states: [CLOSED, MERGED]", [3, 4]),
        ('labels: ["bug", "docs"]', [1]),
        ('headRefName: "fix"', [1]),
        ("orderBy: {field: CREATED_AT, direction: DESC}", [4, 3, 1]),
    ],
)
def test_pull_requests_are_filtered(session, filters, expected):
    assert numbers(read(session, f"pullRequests(first: 9, {filters}) {{nodes {{number}}}}")) == expected


def test_a_pull_request_and_the_issue_that_it_closes_name_each_other(session):
    linked = read(session, "pullRequest(number: 1) {it: closingIssuesReferences(first: 9) {nodes {number}}}")
    closing = read(session, "issue(number: 2) {it: closedByPullRequestsReferences(first: 9) {nodes {number}}}")
    assert (numbers(linked["it"]), numbers(closing["it"])) == ([2], [1])


def test_the_timeline_is_filtered_by_type(session):
    selection = "nodes {...on RenamedTitleEvent {previousTitle currentTitle}}"
    found = read(
        session, f"pullRequest(number: 1) {{timelineItems(last: 9, itemTypes: RENAMED_TITLE_EVENT) {{{selection}}}}}"
    )
    assert found["timelineItems"]["nodes"] == [{"previousTitle": "WIP", "currentTitle": "Fix the crash"}]


@pytest.mark.parametrize(
    ("selection", "name"),
    [
        ("codeOfConduct {name}", "the GraphQL field Repository.codeOfConduct"),
        (
            "pullRequest(number: 1) {closingIssuesReferences(first: 1, excludeUserLinked: true) {totalCount}}",
            "the argument excludeUserLinked of the GraphQL field PullRequest.closingIssuesReferences",
        ),
        (
            "pullRequest(number: 3) {files(first: 1) {totalCount}}",
            "the code of a PR, which this benchmark does not have",
        ),
    ],
)
def test_what_is_not_served_is_an_error_that_the_trace_names(session, selection, name):
    assert name in ask(session, in_repository(selection))["errors"][0]["message"]
    assert session.trace.unserved == [name]


def test_a_neutral_value_is_named(session):
    assert read(session, "pullRequest(number: 1) {isInMergeQueue}") == {"isInMergeQueue": False}
    assert session.trace.stand_ins == ["a neutral PullRequest.isInMergeQueue"]


def test_a_later_pull_request_is_not_found():
    session = searchable(pull(), pull(number=2, created_at=at(11)))
    assert ask(session, in_repository("pullRequest(number: 2) {id}"))["errors"][0]["type"] == "NOT_FOUND"


@pytest.mark.parametrize("query", ["{", "{nonsense}", "query($n: ID!) {node(id: $n) {id}}", "{a" * 2000])
def test_a_wrong_query_gets_errors(session, query):
    assert ask(session, query)["errors"]


def test_a_mutation_with_an_unknown_id_changes_nothing(session):
    update = 'updatePullRequest(input: {pullRequestId: $id, title: "New", labelIds: ["x"]})'
    query = f"mutation($id: ID!) {{{update} {{__typename}}}}"
    assert ask(session, query, id=PULL_ID)["errors"][0]["type"] == "NOT_FOUND"
    assert not session.written


def test_a_mutation_returns_what_it_wrote(session):
    payload = "clientMutationId pullRequest {state}"
    close = 'closePullRequest(input: {pullRequestId: $id, clientMutationId: "m"})'
    query = f"mutation($id: ID!) {{it: {close} {{{payload}}}}}"
    assert ask(session, query, id=PULL_ID) == {
        "data": {"it": {"clientMutationId": "m", "pullRequest": {"state": "CLOSED"}}}
    }


class OneFile:
    def resolve(self, session, ref):
        return HEAD

    def log(self, session, sha, path="", *, skip=0, limit=1):
        return [GitCommit(sha, "c" * 40, [], "Ann", "ann@example.com", at(), at(), "Start")]

    def read(self, session, sha, path):
        file = Entry("README", "file", "d" * 40, 2)
        if path not in ("", "README"):
            raise Refusal(404, "Not Found")
        return (file, b"Hi") if path else (Entry("", "dir", "c" * 40, 0), [file])


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("HEAD:README", {"text": "Hi"}),
        ("main:", {"entries": [{"name": "README"}]}),
        ("main:none", None),
        ("main", {"message": "Start"}),
    ],
)
def test_an_expression_names_a_file_a_folder_or_a_commit(expression, expected):
    selection = "...on Blob {text} ...on Tree {entries {name}} ...on Commit {message}"
    assert read(searchable(pull(), code=OneFile()), f'object(expression: "{expression}") {{{selection}}}') == expected


# What each field that needs arguments is asked with. A field that needs others is left out.
ARGUMENTS = {
    "repository": {"owner": "acme", "name": "widgets"},
    "pullRequest": {"number": 1},
    "issue": {"number": 2},
    "issueOrPullRequest": {"number": 3},
    "user": {"login": "author"},
    "organization": {"login": "acme"},
    "label": {"name": "bug"},
    "node": {"id": PULL_ID},
    "object": {"expression": "main:"},
    "ref": {"qualifiedName": "main"},
    "search": {"query": "crash", "type": "ISSUE"},
}


def served_selection(sources, kind, depth):
    """Select each field that the objects serve. Connections and their edges do not count as depth."""
    parts = []
    for name, field in kind.fields.items():
        given = {key: value for key, value in ARGUMENTS.get(name, {}).items() if key in field.args}
        given |= {"first": 100} if "first" in field.args else {}
        is_leaf = is_leaf_type(named := get_named_type(field.type))
        below = depth - (not kind.name.endswith("Connection"))
        needed = {key for key, argument in field.args.items() if is_required_argument(argument)}
        if needed - given.keys() or name == "edges" or (below < 0 and not is_leaf):
            continue
        defaults = {"orderBy": {"field": "NAME", "direction": "ASC"}} if name == "labels" else {}
        info = SimpleNamespace(field_name=name, parent_type=kind, return_type=field.type, field_nodes=[field.ast_node])
        info.operation = SimpleNamespace(name=None, loc=None)
        try:
            values = [resolve_field(source, info, **given, **defaults) for source in sources]
        except (Unserved, Refusal):
            continue
        by_type = {}
        for value in () if is_leaf else values:
            for one in filter(None, value if isinstance(value, list) else [value]):
                is_abstract = hasattr(named, "resolve_type")
                by_type.setdefault(resolve_type(one) if is_abstract else named.name, []).append(one)
        inner = " ".join(
            f"...on {typename} {{__typename {served_selection(found, schema().type_map[typename], below)}}}"
            for typename, found in by_type.items()
        )
        written = ", ".join(f"{key}: {value if key == 'type' else json.dumps(value)}" for key, value in given.items())
        parts.append(name + (f"({written})" if given else "") + ("" if is_leaf else f" {{__typename {inner}}}"))
    return " ".join(parts)


def with_a_future():
    first, issue, _, closed = items = items_at_day_ten()
    first.title, first.body, first.draft, first.base_branch = "Later", "Later, and fixes #6", True, "later"
    first.edits = [Edit(at(), "Fixes #2"), Edit(at(11), first.body)]
    first.events += [
        event("renamed", 11, previous_title="Fix the crash"),
        event("retargeted", 11, previous_base="main"),
        event("labeled", 11, label="docs"),
        event("unlabeled", 11, label="bug"),
        event("assigned", 11, account="later"),
        event("review_requested", 11, account="later"),
        event("drafted", 11),
        event("locked", 11),
    ]
    first.merged_at, first.closed_at, first.merged_by = at(12), at(12), "author"
    first.comments.append(Comment(at(11), "later", "Later"))
    first.review_comments.append(Comment(at(11), "later", "Later", path="a.c"))
    first.reviews[0].dismissed_at = at(11)
    first.reviews.append(Review(at(11), "later", "Later", state="CHANGES_REQUESTED"))
    later_code = [Commit("e" * 40, at(11), "Later", "Later")], [ChangedFile("later.c", "added", 9, 0)]
    first.revisions.append(Revision(at(11), "f" * 40, "e" * 40, *later_code))
    first.checks.append(Check("later", HEAD, at(11), at(12), "failure"))
    issue.events.append(event("closed", 12))
    issue.closed_at = at(12)
    closed.events.append(event("reopened", 12))
    closed.closed_at = None
    later = pull(number=5, created_at=at(11), title="A later crash", body="Fixes #2", edits=[])
    return [*items, later, Issue(6, at(11), "later", "Later")]


@pytest.mark.slow
def test_no_served_field_shows_what_came_later():
    past, future = (searchable(*items, code=OneFile()) for items in (items_at_day_ten(), with_a_future()))
    query = "{" + served_selection([Query(future)], schema().query_type, 4) + "}"
    reply = ask(past, query)
    assert "errors" not in reply
    assert all(name in query for name in ("willCloseTarget", "changeType", "conclusion", "submittedAt", "diffHunk"))
    assert ask(future, query) == reply
