"""`snapshot` from GitHub, against a fake that executes the queries."""

import json
import subprocess
from collections import Counter
from datetime import UTC, datetime
from email.utils import format_datetime
from pathlib import Path
from threading import Event

import pytest
from support.github import FakeGitHub
from support.graphql import FakeGraphQL
from support.outside import PARETOBOT, repo_of_archive, shared
from support.serving import mounted

from bot.history import timeline
from bot.history.instant import RepositoryAt
from bot.history.rewind import labels_at
from bot.history.timeline import Comment, Pull, Review
from bot.label_names import label_identities
from bot.storage.history import read_histories

KEEPER = {"login": "keeper", "type": "User"}
APP = {"login": "triage[bot]", "type": "Bot"}
SNAPSHOT = "snapshot", "acme/widgets"
WARM_REQUESTS = 3  # The repository, its PRs and its issues.


@pytest.fixture(autouse=True)
def token(isolated, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "personal")


def serve_archive(fake, folder):
    captured = datetime.fromisoformat(json.loads((folder / "state.json").read_text())["last_backup"])
    files = (json.loads(path.read_text()) for path in folder.glob("*/*.json"))
    fake.graphql = FakeGraphQL(files, format_datetime(captured, usegmt=True))
    fake.graphql.name = repo_of_archive(folder.name)
    fake.graphql.known_names = {fake.graphql.name.partition("/")[2]}
    bases = Counter(file["pull"]["base"].get("ref") for file in fake.graphql.files.values() if "pull" in file)
    fake.graphql.default_branch = bases.most_common(1)[0][0] or "main"
    return fake.graphql


def read(folder=".paretobot"):
    tasks = json.loads(Path(folder, "snapshot.json").read_text())["tasks"]
    return tasks, json.loads(Path(folder, "truth.json").read_text())["truths"]


def snapshot_of_archive(cli, folder):
    """The fake gives an archive's bodies as never edited, so the archive's tasks must have them too."""
    cli("snapshot", repo_of_archive(folder.name), "--archive", folder, "--todays-bodies", "--out", "archived")
    return read("archived")


def day(number, hour=0):
    return f"2025-03-{number:02}T{hour:02}:00:00Z"


def merged(number, *events, edits=(), **fields):
    pull = {
        "number": number,
        "title": f"Change{number}",
        "user": {"login": "author", "type": "User"},
        "merged_by": KEEPER,
    }
    pull |= {"created_at": day(2), "updated_at": day(5), "merged_at": day(5), "closed_at": day(5)}
    return {
        "pull": pull | {"base": {"sha": "base"}, "head": {"sha": "head"}} | fields,
        "events": events,
        "edits": edits,
    }


@pytest.mark.slow
@pytest.mark.parametrize("name", ["bitcoin-core-gui", "bitcoin-bitcoin"])
def test_the_live_path_equals_the_archive_path(cli, loopback, monkeypatch, archive, sleeps, name):
    monkeypatch.setenv("GITHUB_API_URL", loopback.origin)
    api = serve_archive(loopback, archive(name))
    api.most_points = 5000
    cli("snapshot", repo_of_archive(name), "--limit", "99999")
    assert read() == snapshot_of_archive(cli, archive(name))
    actions = {entry["workUnitId"].partition("#")[2]: entry.get("action", "unresolved") for entry in read()[1]}
    expected = json.loads(shared(f"history/{name}.expected-2.json").read_text())
    differing = [number for number in actions.keys() | expected.keys() if actions.get(number) != expected.get(number)]
    assert len(differing) <= 0.002 * len(expected)
    print(f"{len(differing)} truths differ from the independent reading.")
    assert sleeps == []
    before, api.calls = Path(".paretobot/snapshot.json").read_bytes(), []
    cli("snapshot", repo_of_archive(name), "--limit", "99999")
    assert len(api.calls) == WARM_REQUESTS
    assert Path(".paretobot/snapshot.json").read_bytes() == before


@pytest.mark.slow
def test_502s_rate_limits_and_a_kill_change_nothing(cli, loopback, monkeypatch, archive, sleeps):
    name = "bitcoin-core-gui"
    monkeypatch.setenv("GITHUB_API_URL", loopback.origin)
    api, halfway, killed = serve_archive(loopback, archive(name)), Event(), Event()

    def stall(variables):
        if len(api.calls) > 3 + len(api.files) / 200:
            halfway.set()
            killed.wait(60)

    api.before, api.most_points = stall, 5000
    with subprocess.Popen([PARETOBOT, "snapshot", repo_of_archive(name), "--limit", "99999"]) as first:
        assert halfway.wait(300)
        first.kill()
    killed.set()
    assert not Path(".paretobot").exists()

    faults = [
        (502, {"message": "Bad gateway"}),
        (200, {"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]}, {"Retry-After": "30"}),
        (200, {"data": {"repository": None}, "errors": [{"message": "Something went wrong. This may be a timeout."}]}),
        (403, {"message": "You have exceeded a secondary rate limit"}),
    ]
    with loopback.lock:
        api.calls, api.queries = [], []
        api.before = lambda _: faults.pop() if faults and len(api.calls) % 2 == 0 else None
    cli("snapshot", repo_of_archive(name), "--limit", "99999")
    assert read() == snapshot_of_archive(cli, archive(name))
    assert faults == []
    assert {30, 60} <= set(sleeps)
    assert all(call["after"] for call in pages_of_pulls(api) if call["order"] == "CREATED_AT")


def pages_of_pulls(api):
    return [call for call, query in zip(api.calls, api.queries, strict=True) if "pullRequests(" in query]


def numbers(folder=".paretobot"):
    return [task["number"] for task in read(folder)[0]]


def serve_merged(github, count):
    github.graphql = FakeGraphQL(merged(number) for number in range(1, count + 1))
    return github.graphql


def remove_before_details(api, number):
    def remove(variables):
        if "ids" in variables:
            api.files.pop(number, None)

    api.before = remove


def assert_warm_equals_cold(cli, *options):
    cli(*SNAPSHOT, *options)
    cli(*SNAPSHOT, *options, "--cache-dir", "empty", "--out", "cold")
    assert read() == read("cold")


def test_the_default_is_the_newest_500(cli, github):
    serve_merged(github, 520)
    assert "newest 500" in cli(*SNAPSHOT).stderr
    assert numbers() == list(range(21, 521))


def test_a_refresh_reads_only_what_changed(cli, github):
    api = serve_merged(github, 120)
    cli(*SNAPSHOT)
    api.calls, api.queries = [], []
    api.files[121] = merged(121, updated_at=day(9))
    api.files[3]["pull"] |= {"updated_at": day(9), "merged_at": None, "closed_at": None}
    cli(*SNAPSHOT)
    assert numbers() == list(range(1, 122))
    assert read()[1][2]["why"] == "no decision within the horizon"
    assert len(pages_of_pulls(api)) == 1
    assert {one for call in api.calls for one in call.get("ids", ())} == {"PR_3", "PR_121"}


def test_updates_to_old_prs_leave_no_hole_in_a_longer_history(cli, github):
    api = serve_merged(github, 300)
    cli(*SNAPSHOT, "--max-history", 100)
    for number in range(1, 101):
        api.files[number]["pull"]["updated_at"] = day(9)
    assert_warm_equals_cold(cli, "--max-history", 200)
    assert numbers() == list(range(101, 301))


@pytest.mark.parametrize("options", [(), ("--max-history", 100)], ids=["whole", "partial"])
@pytest.mark.parametrize("removed", [1, 11, 110])
def test_a_removed_pr_leaves_the_cache(cli, github, options, removed):
    api = serve_merged(github, 110)
    cli(*SNAPSHOT, *options)
    del api.files[removed]
    api.files[111] = merged(111, updated_at=day(9))
    assert_warm_equals_cold(cli, *options)
    api.calls.clear()
    cli(*SNAPSHOT, *options)
    assert len(api.calls) == WARM_REQUESTS


def test_a_restored_pr_enters_the_cache(cli, github):
    api = serve_merged(github, 3)
    hidden = api.files.pop(2)
    cli(*SNAPSHOT)
    api.files[2] = hidden
    cli(*SNAPSHOT)
    assert numbers() == [1, 2, 3]


def test_a_pr_removed_during_a_read_makes_room_for_an_older_one(cli, github):
    api = serve_merged(github, 101)
    remove_before_details(api, 50)
    cli(*SNAPSHOT, "--max-history", 100)
    assert numbers() == [*range(1, 50), *range(51, 102)]


def test_a_second_update_within_the_same_second_is_read(cli, github):
    api = github.graphql = FakeGraphQL([merged(1, updated_at="2026-01-01T00:00:00Z")])
    cli(*SNAPSHOT)
    api.files[1]["pull"]["title"] = "Another title"
    assert_warm_equals_cold(cli)


def test_inner_connections_are_paged(cli, github):
    labels = [{"event": "labeled", "created_at": day(2), "label": {"name": f"l{n}"}} for n in range(250)]
    github.graphql = FakeGraphQL([merged(1, *labels)])
    cli(*SNAPSHOT)
    assert len(read()[0][0]["labels"]) == 250


def test_a_page_that_times_out_is_halved(cli, github):
    api = serve_merged(github, 1)
    api.before = lambda variables: (504, {}) if variables.get("first", 0) > 25 else None
    cli(*SNAPSHOT)
    assert [call["first"] for call in pages_of_pulls(api)] == [100, 50, 25]


def test_no_request_of_a_first_snapshot_times_out(cli, github):
    api = serve_merged(github, 120)
    cli(*SNAPSHOT)
    assert api.timeouts == 0


def test_an_estimate_comes_before_the_listing(cli, github):
    refusal = {"data": {}, "errors": [{"type": "FORBIDDEN", "message": "SAML is enforced."}]}
    serve_merged(github, 2000).before = lambda variables: (200, refusal) if "order" in variables else None
    assert "Reading 2,000 PRs of acme/widgets takes roughly" in cli(*SNAPSHOT, code=3).stderr


LONG_AGO = dict.fromkeys(("created_at", "updated_at", "closed_at"), "2020-01-01T00:00:00Z")
OLD_LABEL = {"event": "labeled", "created_at": LONG_AGO["created_at"], "label": {"name": "bug"}}


def test_of_old_items_only_a_linked_issue_is_read_beyond_the_listing(cli, github):
    old = [merged(1, **LONG_AGO, merged_at=LONG_AGO["closed_at"]), *(issue(n, OLD_LABEL, **LONG_AGO) for n in (2, 3))]
    api = github.graphql = FakeGraphQL([*old, merged(4, body="Fixes #3")])
    cli(*SNAPSHOT, "--limit", 1)
    assert {one for call in api.calls for one in call.get("ids", ())} == {"I_3", "PR_4"}
    assert read()[0][0]["linkedIssues"][0]["labels"] == ["bug"]


def test_an_author_who_labelled_a_pr_years_ago_is_a_maintainer(cli, github):
    old = merged(
        1, OLD_LABEL | {"actor": {"login": "triager", "type": "User"}}, **LONG_AGO, merged_at=LONG_AGO["closed_at"]
    )
    github.graphql = FakeGraphQL([old, merged(2, user={"login": "triager", "type": "User"})])
    cli(*SNAPSHOT, "--limit", 1)
    assert read()[0][0]["authorRole"] == "maintainer"


def test_bodies_are_rewound_through_their_edits(cli, github):
    def edit(at, text):
        return {"editedAt": at, "deletedAt": None, "diff": text}

    ready = {"event": "ready_for_review", "created_at": day(3, 12)}
    edits = [edit(day(4), "Now merged"), edit(day(2), "Draft"), edit(day(3), "Ready")]
    github.graphql = FakeGraphQL([merged(1, ready, body="Now merged", edits=edits), merged(2, body="Never edited")])
    cli(*SNAPSHOT)
    tasks = json.loads(Path(".paretobot/snapshot.json").read_text())["tasks"]
    assert [task["body"] for task in tasks] == ["Ready", "Never edited"]


def test_an_apps_plain_label_decides_nothing(cli, github):
    labelled = {"event": "labeled", "created_at": day(3), "actor": APP, "label": {"name": "bug"}}
    github.graphql = FakeGraphQL([merged(1), merged(2, labelled, merged_at=None, closed_at=None)])
    cli(*SNAPSHOT)
    assert read()[1][1]["why"] == "no decision within the horizon"


def test_whoever_queued_a_merge_decided_it(cli, github):
    queued = {"event": "added_to_merge_queue", "created_at": day(4), "actor": APP}
    github.graphql = FakeGraphQL([merged(1), merged(2, queued)])
    Path("paretobot.toml").write_text('agents = ["triage"]')
    cli(*SNAPSHOT)
    assert read()[1][1]["why"] == "decided by your own agent"


def closed(number, *events, **fields):
    close = {"event": "closed", "created_at": day(5), "actor": KEEPER}
    return merged(number, *events, close, merged_at=None, merged_by=None, **fields)


def ids_asked_for(api, field):
    return [one for call, query in zip(api.calls, api.queries, strict=True) if field in query for one in call["ids"]]


COMMIT = {"event": "committed", "sha": "abcdef12", "message": "Add it"}
PARTLY_READ = {
    "a forbidden commit": (merged(2, COMMIT | {"forbidden": "commit"}), "needs `contents: read`"),
    "a forbidden merge commit": (merged(2) | {"forbidden": "mergeCommit"}, "needs `contents: read`"),
    "a forbidden commit on a later page": (
        merged(2, *(COMMIT for _ in range(100)), COMMIT | {"forbidden": "commit"}),
        "needs `contents: read`",
    ),
    "forbidden reviews": (merged(2) | {"forbidden": "reviews"}, "needs `pull-requests: read`"),
    "forbidden comments": (closed(2) | {"forbidden": "comments"}, "needs `pull-requests: read`"),
    "a null event": (merged(2) | {"null_in": "timelineItems"}, "an empty item"),
    "a null edit": (merged(2) | {"null_in": "userContentEdits"}, "an empty item"),
    "a null comment": (closed(2) | {"null_in": "comments"}, "an empty item"),
}


@pytest.mark.parametrize(("pull", "advice"), PARTLY_READ.values(), ids=PARTLY_READ)
def test_a_partly_read_pr_is_left_out_and_named(cli, github, pull, advice):
    github.graphql = FakeGraphQL([merged(1), pull])
    outcome = cli(*SNAPSHOT)
    assert len(read()[1]) == 1
    assert "1  GitHub withheld" in outcome.stdout
    assert "#2" in outcome.stderr
    assert advice in outcome.stderr


@pytest.mark.parametrize("pull", [pull for pull, _ in PARTLY_READ.values()], ids=PARTLY_READ)
def test_a_partly_read_pr_is_read_again_by_the_next_run(cli, github, pull):
    api = github.graphql = FakeGraphQL([merged(1), pull, merged(3, updated_at=day(9))])
    cli(*SNAPSHOT)
    api.files[2] = merged(2) if pull["pull"]["merged_at"] else closed(2)
    cli(*SNAPSHOT)
    assert numbers() == [1, 2, 3]


def test_the_permission_is_named_when_no_pr_is_left(cli, github):
    github.graphql = FakeGraphQL([merged(1) | {"forbidden": "mergeCommit"}])
    assert "`contents: read`" in cli(*SNAPSHOT, code=2).stderr


@pytest.mark.parametrize("is_cached", [False, True])
def test_a_pr_that_is_listed_as_null_is_counted_and_read_once_it_shows(cli, github, is_cached):
    api = serve_merged(github, 3)
    if is_cached:
        cli(*SNAPSHOT)
    api.files[2]["pull"]["updated_at"] = day(9)
    api.null_pulls.add(2)
    assert "1  GitHub withheld" in cli(*SNAPSHOT).stdout
    assert numbers() == [1, 3]
    api.null_pulls.clear()
    cli(*SNAPSHOT)
    assert numbers() == [1, 2, 3]


def test_a_null_in_place_of_a_prs_details_is_not_taken_for_a_removal(cli, github):
    api = serve_merged(github, 3)
    api.before = lambda variables: api.null_pulls.add(2) if "ids" in variables else None
    assert "Left out #2" in cli(*SNAPSHOT).stderr


def test_comments_are_read_only_where_they_can_matter(cli, github):
    by_another = closed(1, user={"login": "other", "type": "User"})
    later = merged(4, created_at=day(6), merged_at=day(8), closed_at=day(8))
    api = github.graphql = FakeGraphQL([by_another, closed(2), merged(3), later])
    cli(*SNAPSHOT, "--limit", 1)
    assert ids_asked_for(api, "comments(") == ["PR_2", "PR_4"]


def stored(folder=".paretobot"):
    checksum = json.loads(Path(folder, "snapshot.json").read_text())["snapshotChecksum"]
    return next(iter(read_histories(Path(folder), checksum).values()))


def issue(number, *events, edits=(), **fields):
    raw = {"number": number, "title": "Bug", "user": KEEPER, "created_at": day(1), "updated_at": day(1)}
    return {"issue": raw | fields, "events": events, "edits": edits}


def at(number, hour=0):
    return datetime.fromisoformat(day(number, hour))


def comment(when, text, **fields):
    return {"event": "commented", "created_at": when, "user": KEEPER, "body": text} | fields


def review(id, when, state, text=""):
    event = {"event": "reviewed", "id": id, "submitted_at": when, "state": state, "body": text}
    return event | {"user": KEEPER, "author_association": "MEMBER"}


LAST_TASK = merged(9, created_at=day(4))


@pytest.mark.slow
def test_the_live_path_equals_the_archive_path_where_there_are_issues(cli, github, archive):
    name = "bitcoin-core-secp256k1"
    serve_archive(github, archive(name))
    cli("snapshot", repo_of_archive(name), "--limit", "99999")
    assert read() == snapshot_of_archive(cli, archive(name))


@pytest.mark.slow
def test_the_repository_at_an_instant_matches_an_independent_reading(cli, github, archive):
    name = "bitcoin-core-secp256k1"
    serve_archive(github, archive(name))
    cli("snapshot", repo_of_archive(name), "--at", "2024-06-01", "--keep-unresolved")
    instant = datetime(2024, 6, 1, tzinfo=UTC)
    found = {
        str(item.number): {
            "kind": "pull" if isinstance(item, Pull) else "issue",
            "title": item.title,
            "labels": label_identities(labels_at(item, instant)),
            "comments": len(item.comments),
        }
        for item in RepositoryAt(stored(), instant).items()
        if item.closed_at is None
    }
    backup = json.loads(shared(f"history/{name}.at-2024-06-01.json").read_text())
    # The fake serves each label under the name that it was put on with, and one was renamed since.
    backup["1235"]["labels"] = ["build", "documentation"]
    assert found == {number: item | {"labels": label_identities(item["labels"])} for number, item in backup.items()}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["bitcoin-core-secp256k1", "bitcoin-bitcoin"])
def test_the_default_fits_a_workflow_tokens_budget(cli, github, archive, sleeps, name):
    api = serve_archive(github, archive(name))
    cli("snapshot", repo_of_archive(name))
    print(f"{name}: {len(api.calls)} requests, {len(pages_of_pulls(api))} of them list PRs, {api.points} points")
    print(f"{api.seconds:.0f} s of computing, {api.timeouts} timeouts")
    assert api.points <= 1000
    assert sleeps == []


def test_an_issue_is_stored_as_it_stood(cli, github):
    edits = [{"editedAt": day(1), "diff": "First"}, {"editedAt": day(9), "diff": "Fixed by #9"}]
    assigned = {"event": "assigned", "created_at": day(2), "actor": KEEPER, "assignee": APP}
    comments = comment(day(2), "Seen"), comment(day(3), "Fixed", updated_at=day(9)), comment(day(8), "Thanks")
    github.graphql = FakeGraphQL([issue(1, assigned, *comments, body="Fixed by #9", edits=edits), LAST_TASK])
    cli(*SNAPSHOT)
    (found,) = stored().issues
    assert (found.body, [one.text for one in found.comments]) == ("First", ["Seen", ""])
    assert found.events == [timeline.Event("assigned", at(2), "keeper", account="triage[bot]")]


def test_a_dismissed_review_keeps_its_state_and_its_text(cli, github):
    dismissal = {"event": "review_dismissed", "created_at": day(3, 5)}
    dismissal["dismissed_review"] = {"review_id": 7, "state": "approved"}
    github.graphql = FakeGraphQL([merged(1, review(7, day(3), "dismissed", "ACK"), dismissal), LAST_TASK])
    cli(*SNAPSHOT)
    assert stored().pulls[0].reviews == [Review(at(3), "keeper", "ACK", state="APPROVED", dismissed_at=at(3, 5))]


def test_a_review_comment_dates_from_when_its_review_was_submitted(cli, github):
    drafts = [comment(day(2), "Nit", path="a.py", pull_request_review_id=id) for id in (7, 8)]
    pull = merged(1, review(7, day(3), "commented"), review(8, day(5), "commented")) | {"comments": drafts}
    github.graphql = FakeGraphQL([pull, LAST_TASK])
    cli(*SNAPSHOT)
    assert stored().pulls[0].review_comments == [Comment(at(3), "keeper", "Nit", path="a.py")]


@pytest.mark.parametrize("name", ["base_ref_changed", "automatic_base_change_succeeded"])
def test_a_pr_has_the_branches_that_it_had_then(cli, github, name):
    ends = {"base": {"sha": "b", "ref": "main"}, "head": {"sha": "h", "ref": "fix", "repo": {"full_name": "a/fork"}}}
    github.graphql = FakeGraphQL([merged(1, {"event": name, "created_at": day(4), "previous_base": "next"}, **ends)])
    cli(*SNAPSHOT)
    (pull,) = stored().pulls
    assert (pull.base_branch, pull.head_branch, pull.is_from_fork) == ("next", "fix", True)


def test_labels_the_default_branch_and_accounts_dates_are_stored(cli, github):
    api = github.graphql = FakeGraphQL([merged(1, user={"login": "author", "type": "User", "created_at": day(1)})])
    api.labels, api.default_branch = [{"name": f"l{n}", "color": "ffffff"} for n in range(101)], "trunk"
    cli(*SNAPSHOT)
    history = stored()
    assert (len(history.labels), history.default_branch, history.accounts["author"].created_at) == (101, "trunk", at(1))


def test_a_team_that_the_token_cannot_see_is_no_gap(cli, github):
    requested = {"event": "review_requested", "created_at": day(3), "forbidden": "requestedReviewer"}
    github.graphql = FakeGraphQL([merged(1, requested)])
    cli(*SNAPSHOT)
    assert numbers() == [1]


def test_a_token_that_cannot_read_issues_is_told_so(cli, github):
    serve_merged(github, 1).may_read_issues = False
    assert "`issues: read`" in cli(*SNAPSHOT).stderr


def test_what_an_earlier_run_cached_does_not_change_the_stored_bytes(cli, github):
    landed = closed(1, comment(day(4), "Landed"), user={"login": "other", "type": "User"})
    later = merged(2, comment(day(6), "Mine", user=landed["pull"]["user"]), created_at=day(6), merged_at=day(8))
    github.graphql = FakeGraphQL([landed, later])
    Path("paretobot.toml").write_text('[merge_bot]\ncomments = ["Landed"]')
    cli(*SNAPSHOT, "--out", "wider")
    assert_warm_equals_cold(cli, "--limit", 1)
    assert Path(".paretobot/history.jsonl").read_bytes() == Path("cold/history.jsonl").read_bytes()


def test_the_cache_serves_after_a_transfer(cli, github):
    api = serve_merged(github, 3)
    cli(*SNAPSHOT)
    api.name, api.calls = "heir/widgets", []
    cli("snapshot", "heir/widgets", "--out", "moved")
    assert len(api.calls) == WARM_REQUESTS


def test_a_repository_without_settled_prs_writes_nothing(cli, github):
    github.graphql = FakeGraphQL([merged(1, merged_at=None, closed_at=None)])
    assert "no settled PRs" in cli(*SNAPSHOT, code=2).stderr
    assert not Path(".paretobot").exists()


def test_a_missing_repository_may_be_private(cli, github):
    serve_merged(github, 1)
    assert "if it is private" in cli("snapshot", "acme/secret", code=2).stderr


def test_a_renamed_repository_is_named(cli, github):
    serve_merged(github, 1).name = "acme/gadgets"
    assert "renamed to acme/gadgets" in cli(*SNAPSHOT, code=2).stderr


def test_githubs_reason_for_a_refusal_is_shown(cli, github):
    refusal = {"data": {}, "errors": [{"type": "FORBIDDEN", "message": "SAML is enforced."}]}
    serve_merged(github, 1).before = lambda _: (200, refusal)
    assert "SAML" in cli(*SNAPSHOT, code=3).stderr


def test_an_hours_rate_limit_is_not_waited_for(cli, github):
    serve_merged(github, 1).before = lambda _: (429, {}, {"Retry-After": "3600"})
    assert "at most 900 s" in cli(*SNAPSHOT, code=3).stderr


def test_a_missing_token_is_explained(cli, github, monkeypatch):
    monkeypatch.delenv("GH_TOKEN")
    monkeypatch.setenv("PATH", "")
    assert "no GitHub token" in cli(*SNAPSHOT, code=2).stderr


def test_enterprise_server_with_the_token_from_gh(cli, monkeypatch, tmp_path):
    (tmp_path / "gh").write_text('#!/bin/sh\necho "token-for-$4"\n')
    (tmp_path / "gh").chmod(0o755)
    monkeypatch.delenv("GH_TOKEN")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("GH_HOST", "git.example.test")
    with mounted(FakeGitHub("https://git.example.test", "/api/v3")) as github:
        github.graphql = FakeGraphQL([merged(1)])
        cli(*SNAPSHOT)
    assert {(one.path, one.token) for one in github.requests} == {("/api/graphql", "token-for-git.example.test")}
