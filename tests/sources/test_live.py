"""`snapshot` from GitHub, against a fake that executes the queries."""

import json
import subprocess
from datetime import datetime
from email.utils import format_datetime
from pathlib import Path
from threading import Event

import pytest
from support.github import FakeGitHub
from support.graphql import FakeGraphQL
from support.outside import PARETOBOT, repo_of_archive, shared
from support.serving import mounted

KEEPER = {"login": "keeper", "type": "User"}
APP = {"login": "triage[bot]", "type": "Bot"}
SNAPSHOT = "snapshot", "acme/widgets"


@pytest.fixture(autouse=True)
def token(isolated, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "personal")


def serve_archive(fake, folder):
    captured = datetime.fromisoformat(json.loads((folder / "state.json").read_text())["last_backup"])
    files = (json.loads(path.read_text()) for path in folder.glob("pulls/*.json"))
    fake.graphql = FakeGraphQL(files, format_datetime(captured, usegmt=True))
    fake.graphql.name = repo_of_archive(folder.name)
    fake.graphql.known_names = {fake.graphql.name.partition("/")[2]}
    return fake.graphql


def read(folder=".paretobot"):
    """The tasks but for their bodies, which an archive cannot give, and the truth."""
    tasks = json.loads(Path(folder, "snapshot.json").read_text())["tasks"]
    return [task | {"body": None} for task in tasks], json.loads(Path(folder, "truth.json").read_text())["truths"]


def day(number, hour=0):
    return f"2025-03-{number:02}T{hour:02}:00:00Z"


def merged(number, *events, edits=(), **fields):
    pull = {"number": number, "title": "Title", "user": {"login": "author", "type": "User"}, "merged_by": KEEPER}
    pull |= {"created_at": day(2), "updated_at": day(5), "merged_at": day(5), "closed_at": day(5)}
    return {
        "pull": pull | {"base": {"sha": "base"}, "head": {"sha": "head"}} | fields,
        "events": events,
        "edits": edits,
    }


@pytest.mark.parametrize("name", ["bitcoin-core-gui", pytest.param("bitcoin-bitcoin", marks=pytest.mark.slow)])
def test_the_live_path_equals_the_archive_path_within_its_budget(cli, loopback, monkeypatch, archive, sleeps, name):
    monkeypatch.setenv("GITHUB_API_URL", loopback.origin)
    api = serve_archive(loopback, archive(name))
    cli("snapshot", repo_of_archive(name), "--archive", archive(name), "--out", "archived")
    cli("snapshot", repo_of_archive(name), "--limit", "99999")
    assert read() == read("archived")
    actions = {entry["workUnitId"].partition("#")[2]: entry.get("action", "unresolved") for entry in read()[1]}
    expected = json.loads(shared(f"history/{name}.expected-2.json").read_text())
    differing = [number for number in actions.keys() | expected.keys() if actions.get(number) != expected.get(number)]
    assert len(differing) <= 0.002 * len(expected)
    print(f"{len(differing)} truths differ from the independent reading.")
    print(f"{name}: {len(api.files)} PRs, {len(api.calls)} requests, {api.points} points")
    assert len(api.calls) <= len(api.files) / 25
    assert api.points <= 1000
    assert sleeps == []
    before, api.calls = Path(".paretobot/snapshot.json").read_bytes(), []
    cli("snapshot", repo_of_archive(name), "--limit", "99999")
    assert len(api.calls) == 1
    assert Path(".paretobot/snapshot.json").read_bytes() == before


@pytest.mark.slow
@pytest.mark.parametrize("name", ["bitcoin-core-gui", "bitcoin-bitcoin"])
def test_502s_rate_limits_and_a_kill_change_nothing(cli, loopback, monkeypatch, archive, sleeps, name):
    monkeypatch.setenv("GITHUB_API_URL", loopback.origin)
    api, halfway, killed = serve_archive(loopback, archive(name)), Event(), Event()

    def stall(variables):
        if len(api.calls) > len(api.files) / 200:
            halfway.set()
            killed.wait(60)

    api.before = stall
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
        api.calls, api.before = [], lambda _: faults.pop() if faults and len(api.calls) % 2 == 0 else None
    cli("snapshot", repo_of_archive(name), "--limit", "99999")
    cli("snapshot", repo_of_archive(name), "--archive", archive(name), "--out", "archived")
    assert read() == read("archived")
    assert faults == []
    assert {30, 60} <= set(sleeps)
    assert all(call["after"] for call in api.calls if call.get("order") == "CREATED_AT")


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
    api.calls.clear()
    api.files[121] = merged(121, updated_at=day(9))
    api.files[3]["pull"] |= {"updated_at": day(9), "merged_at": None, "closed_at": None}
    cli(*SNAPSHOT)
    assert numbers() == [1, 2, *range(4, 122)]
    assert len(api.calls) == 2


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
    assert len(api.calls) == 1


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
    assert [call["first"] for call in api.calls[:3]] == [100, 50, 25]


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
    api = github.graphql = FakeGraphQL([by_another, closed(2), merged(3), merged(4)])
    cli(*SNAPSHOT, "--limit", 2)
    assert ids_asked_for(api, "comments(") == ["PR_2"]


@pytest.mark.parametrize(("self_merges", "asked"), [(2, []), (3, ["PR_1", "PR_2", "PR_3"])])
def test_reviews_are_read_only_when_most_merges_are_self_merges(cli, github, self_merges, asked):
    api = serve_merged(github, 4)
    for number in range(1, self_merges + 1):
        api.files[number]["pull"]["user"] = KEEPER
    cli(*SNAPSHOT)
    assert ids_asked_for(api, "reviewers:") == asked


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
