"""`snapshot` from GitHub, against a fake that executes the queries on GitHub's real schema."""

import json
import subprocess
from datetime import datetime
from email.utils import format_datetime
from pathlib import Path
from threading import Event

import pytest
from support.github import FakeGitHub
from support.graphql import FakeGraphQL
from support.outside import PARETOBOT
from support.serving import mounted

KEEPER = {"login": "keeper", "type": "User"}
SNAPSHOT = "snapshot", "acme/widgets"


@pytest.fixture(autouse=True)
def token(isolated, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "personal")


def serve_archive(fake, folder):
    captured = datetime.fromisoformat(json.loads((folder / "state.json").read_text())["last_backup"])
    files = (json.loads(path.read_text()) for path in folder.glob("pulls/*.json"))
    fake.graphql = FakeGraphQL(files, format_datetime(captured, usegmt=True))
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


@pytest.mark.parametrize("name", ["bitcoin-core-gui", "bitcoin-bitcoin"])
def test_the_live_path_equals_the_archive_path_within_its_budget(cli, loopback, monkeypatch, archive, sleeps, name):
    monkeypatch.setenv("GITHUB_API_URL", loopback.origin)
    api = serve_archive(loopback, archive(name))
    cli(*SNAPSHOT, "--archive", archive(name), "--out", "archived")
    cli(*SNAPSHOT, "--limit", "99999")
    assert read() == read("archived")
    print(f"{name}: {len(api.files)} PRs, {len(api.calls)} requests, {api.points} points")
    assert (len(api.calls) <= len(api.files) / 25, api.points <= 1000) == (True, True)
    assert sleeps == []
    before, api.calls = Path(".paretobot/snapshot.json").read_bytes(), []
    cli(*SNAPSHOT, "--limit", "99999")
    assert (len(api.calls), Path(".paretobot/snapshot.json").read_bytes()) == (1, before)


@pytest.mark.parametrize("name", ["bitcoin-core-gui", "bitcoin-bitcoin"])
def test_502s_rate_limits_and_a_kill_change_nothing(cli, loopback, monkeypatch, archive, sleeps, name):
    monkeypatch.setenv("GITHUB_API_URL", loopback.origin)
    api, halfway, killed = serve_archive(loopback, archive(name)), Event(), Event()

    def stall(variables):
        if len(api.calls) > len(api.files) / 200:
            halfway.set()
            killed.wait(60)

    api.before = stall
    with subprocess.Popen([PARETOBOT, *SNAPSHOT, "--limit", "99999"]) as first:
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
    cli(*SNAPSHOT, "--limit", "99999")
    cli(*SNAPSHOT, "--archive", archive(name), "--out", "archived")
    assert (read() == read("archived"), faults, {30, 60} <= set(sleeps)) == (True, [], True)
    assert all(call["after"] for call in api.calls if call.get("order") == "CREATED_AT")


def test_the_default_is_the_newest_500_and_a_refresh_reads_what_changed(cli, github):
    api = github.graphql = FakeGraphQL(merged(number) for number in range(1, 521))
    assert "newest 500" in cli(*SNAPSHOT).stderr
    assert [task["number"] for task in read()[0]] == list(range(21, 521))
    api.files[521], api.calls = merged(521, updated_at=day(9)), []
    api.files[300]["pull"] |= {"updated_at": day(9), "merged_at": None, "closed_at": None}
    cli(*SNAPSHOT)
    assert ({300, 521} & {task["number"] for task in read()[0]}, len(api.calls)) == ({521}, 2)


def test_inner_connections_are_paged_and_heavy_pages_halved(cli, github):
    labels = [{"event": "labeled", "created_at": day(2), "label": {"name": f"l{n}"}} for n in range(250)]
    api = github.graphql = FakeGraphQL([merged(1, *labels)])
    api.before = lambda variables: (504, {}) if variables.get("first", 0) > 25 else None
    cli(*SNAPSHOT)
    assert (len(read()[0][0]["labels"]), [call["first"] for call in api.calls[:3]]) == (250, [100, 50, 25])


def test_bodies_are_rewound_through_their_edits(cli, github):
    def edit(at, text):
        return {"editedAt": at, "deletedAt": None, "diff": text}

    ready = {"event": "ready_for_review", "created_at": day(3, 12)}
    edits = [edit(day(4), "Now merged"), edit(day(2), "Draft"), edit(day(3), "Ready")]
    github.graphql = FakeGraphQL([merged(1, ready, body="Now merged", edits=edits), merged(2, body="Never edited")])
    cli(*SNAPSHOT)
    tasks = json.loads(Path(".paretobot/snapshot.json").read_text())["tasks"]
    assert [task["body"] for task in tasks] == ["Ready", "Never edited"]


def test_merge_queues_apps_and_vanished_prs(cli, github):
    app = {"login": "triage[bot]", "type": "Bot"}
    labelled = {"event": "labeled", "created_at": day(3), "actor": app, "label": {"name": "bug"}}
    queued = {"event": "added_to_merge_queue", "created_at": day(4), "actor": app}
    api = FakeGraphQL([merged(1), merged(2, labelled, merged_at=None, closed_at=None), merged(3, queued), merged(4)])
    github.graphql, api.before = api, lambda variables: "ids" in variables and api.files.pop(4, None) and None
    Path("paretobot.toml").write_text('agents = ["triage"]')
    cli(*SNAPSHOT)
    assert [entry.get("action") or entry["why"][:10] for entry in read()[1]] == ["merge", "no decisio", "decided by"]


def test_diffs_stand_as_they_did_at_the_instant(cli, github):
    def compare(*line, patch):
        parents = ["base", *(sha for sha, _ in line)]
        commits = [
            {"sha": sha, "parents": [{"sha": parent}], "commit": {"committer": {"date": date}}}
            for (sha, date), parent in zip(line, parents, strict=False)
        ]
        return {
            "merge_base_commit": {"sha": "fork"},
            "commits": commits,
            "files": [{"filename": "a.py", "patch": patch}],
        }

    def forced(at, before):
        return {"event": "head_ref_force_pushed", "created_at": at, "before": before}

    line = ("first", day(1)), ("later", day(3)), ("backdated", day(1))
    github.comparisons = {
        "backdated": compare(*line, patch="+the future"),
        "first": compare(line[0], patch="+as it stood"),
        "head": compare(("head", day(1)), patch="+x" * 50_000),
    }
    pulls = (
        merged(1, forced(day(4), "backdated"), forced(day(4, 5), "head")),
        merged(2),
        merged(3, forced(day(4), None)),
    )
    github.graphql = FakeGraphQL(pulls)
    assert "cannot be recovered" in cli(*SNAPSHOT, "--diffs").stdout
    first, second = (task["change"] for task in read()[0])
    assert (first["base"], first["head"], first["paths"], "diff" in first) == ("fork", "first", ["a.py"], False)
    assert (first["truncated"], second["truncated"]) == (False, True)
    assert Path(".paretobot/diffs/2.diff").stat().st_size <= 20_000

    Path("agent.py").write_text("def triage(task): return {'action': 'merge', 'reason': task['change']['diff'][:40]}")
    cli("run", ".paretobot", "--agent", "python:agent:triage", "--out", "p.jsonl")
    assert "+as it stood" in Path("p.jsonl").read_text()
    github.requests.clear()
    cli(*SNAPSHOT, "--diffs", "--limit", "1")
    assert (len(github.requests), [path.name for path in Path(".paretobot/diffs").glob("*.diff")]) == (1, ["2.diff"])


def test_each_dead_end_has_its_own_message(cli, github, monkeypatch):
    api = github.graphql = FakeGraphQL([merged(1, merged_at=None, closed_at=None)])
    assert "no settled PRs" in cli(*SNAPSHOT, code=2).stderr
    assert "if it is private" in cli("snapshot", "acme/secret", code=2).stderr
    api.name = "acme/gadgets"
    assert "renamed to acme/gadgets" in cli(*SNAPSHOT, code=2).stderr
    api.before = lambda _: (200, {"data": {}, "errors": [{"type": "FORBIDDEN", "message": "SAML is enforced."}]})
    assert "SAML" in cli(*SNAPSHOT, code=3).stderr
    api.before = lambda _: (429, {}, {"Retry-After": "3600"})
    assert "at most 900 s" in cli(*SNAPSHOT, code=3).stderr
    monkeypatch.delenv("GH_TOKEN")
    monkeypatch.setenv("PATH", "")
    assert "no GitHub token" in cli(*SNAPSHOT, code=2).stderr
    assert not Path(".paretobot").exists()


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
