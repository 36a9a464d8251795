import json
from datetime import UTC, datetime
from hashlib import sha256
from pathlib import Path

import pytest
from support.outside import repo_of_archive, shared

from bot.history.instant import RepositoryAt
from bot.history.rewind import labels_at
from bot.history.timeline import ForcePush, Label, Pull
from bot.label_names import label_identities
from bot.sources.archive import read_archive

GUI = "bitcoin-core/gui"


@pytest.mark.parametrize("name", ["bitcoin-core-gui", pytest.param("bitcoin-bitcoin", marks=pytest.mark.slow)])
def test_truth_agrees_with_an_independent_reading_of_real_history(cli, archive, name):
    cli("snapshot", repo_of_archive(name), "--archive", archive(name))
    entries = json.loads(Path(".paretobot/truth.json").read_text())["truths"]
    found = {entry["workUnitId"].partition("#")[2]: entry.get("action", "unresolved") for entry in entries}
    assert found == json.loads(shared(f"history/{name}.expected-2.json").read_text())


def test_a_past_day_matches_the_backup_taken_on_it(cli, archive):
    cli("snapshot", GUI, "--archive", archive("bitcoin-core-gui"), "--at", "2024-06-01T00:00:00Z", "--keep-unresolved")
    tasks = json.loads(Path(".paretobot/snapshot.json").read_text())["tasks"]
    found = {str(task["number"]): {"title": task["title"], "labels": task["labels"]} for task in tasks}
    assert found == json.loads(shared("history/bitcoin-core-gui.at-2024-06-01.json").read_text())


@pytest.fixture
def snapshot_to(cli, archive):
    return lambda out: cli("snapshot", GUI, "--archive", archive("bitcoin-core-gui"), "--out", out)


def test_the_same_archive_gives_the_same_bytes(snapshot_to):
    snapshot_to("a")
    snapshot_to("b")
    for name in ("snapshot.json", "truth.json", "history.jsonl"):
        assert Path("a", name).read_bytes() == Path("b", name).read_bytes()


def test_the_checksum_can_be_recomputed_as_documented(snapshot_to):
    snapshot_to("a")
    content = json.loads(Path("a/snapshot.json").read_text())
    checksum = content.pop("snapshotChecksum")
    canonical = json.dumps(content, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    assert sha256(canonical.encode()).hexdigest() == checksum


def test_a_snapshot_has_one_pr_a_line(snapshot_to):
    snapshot_to("a")
    text = Path("a/snapshot.json").read_text()
    assert text.count("\n") == len(json.loads(text)["tasks"]) + 2


def test_an_archive_gives_no_bodies(snapshot_to):
    assert "Bodies are left out" in snapshot_to("a").output
    assert {task["body"] for task in json.loads(Path("a/snapshot.json").read_text())["tasks"]} == {None}


def test_the_summary_gives_counts_and_reasons(snapshot_to):
    output = snapshot_to("a").output
    for said in ("162  merge", "closed by its author", "never ready"):
        assert said in output


def test_a_bots_report_of_a_conflict_is_not_suggested_as_a_decision(snapshot_to):
    assert "Needs rebase" not in snapshot_to("a").output


def test_an_ambiguous_date_is_refused(cli):
    assert "2024-06-01" in cli("snapshot", "a/b", "--archive", ".", "--since", "01/02/2024", code=2).stderr


def test_a_folder_that_is_no_archive_is_refused(cli):
    assert "not an archive" in cli("snapshot", "a/b", "--archive", ".", "--since", "2024/02/01", code=2).stderr


def write_archive(folder, *repos):
    """Write a synthetic archive with one merged PR for each name."""
    Path(folder, "pulls").mkdir(parents=True)
    Path(folder, "state.json").write_text('{"last_backup": "2024-06-01T00:00:00Z"}')
    for number, repo in enumerate(repos, 1):
        pull = {
            "number": number,
            "html_url": f"https://github.com/{repo}/pull/{number}",
            "user": {"login": "author", "type": "User"},
            "title": "Fix a typo",
            "created_at": "2024-01-01T00:00:00Z",
            "merged_at": "2024-01-02T00:00:00Z",
            "closed_at": "2024-01-02T00:00:00Z",
        }
        Path(folder, f"pulls/{number}.json").write_text(json.dumps({"pull": pull, "events": []}))


def test_swapped_archives_are_refused(cli):
    write_archive("one", "acme/one")
    write_archive("two", "acme/two")
    refused = cli("snapshot", "acme/one", "acme/two", "--archive", "two", "--archive", "one", code=2)
    assert "an archive of acme/two, not of acme/one" in refused.stderr
    assert not Path(".paretobot/truth.json").exists()


def test_the_advice_for_a_renamed_repository_works(cli):
    write_archive("backup", "acme/old")
    assert "name it acme/old" in cli("snapshot", "acme/new", "--archive", "backup", code=2).stderr
    cli("snapshot", "acme/old", "--archive", "backup")
    assert "acme/old#1" in Path(".paretobot/truth.json").read_text()


@pytest.mark.parametrize("repo", ["acme/old", "Other/New"])
def test_an_archive_that_spans_a_transfer_is_read_under_either_name(cli, repo):
    write_archive("backup", "acme/old", "other/new")
    cli("snapshot", repo, "--archive", "backup")
    assert len(json.loads(Path(".paretobot/truth.json").read_text())["truths"]) == 2


def test_the_repository_on_a_past_day_matches_the_backup_taken_on_it(archive):
    history = read_archive(archive("bitcoin-core-secp256k1"), "bitcoin-core/secp256k1")
    at = datetime(2024, 6, 1, tzinfo=UTC)
    found = {
        str(item.number): {
            "kind": "pull" if isinstance(item, Pull) else "issue",
            "title": item.title,
            "labels": label_identities(labels_at(item, at)),
            "comments": len(item.comments),
        }
        for item in RepositoryAt(history, at).items()
        if item.closed_at is None
    }
    backup = json.loads(shared("history/bitcoin-core-secp256k1.at-2024-06-01.json").read_text())
    # No event tells when a label was renamed, so it keeps the name that it was put on under.
    backup["1235"]["labels"] = ["build", "documentation"]
    assert found == {number: item | {"labels": label_identities(item["labels"])} for number, item in backup.items()}


def day(number):
    return datetime(2024, 1, number, tzinfo=UTC)


@pytest.fixture
def read_one(tmp_path):
    """Read a synthetic archive whose one PR has these events, comments on its diff and fields."""

    def read(*events, comments=(), **fields):
        write_archive(tmp_path / "one", "acme/one")
        path = tmp_path / "one/pulls/1.json"
        pull = json.loads(path.read_text())["pull"] | fields
        path.write_text(json.dumps({"pull": pull, "events": events, "comments": comments}, default=datetime.isoformat))
        return read_archive(tmp_path / "one", "acme/one")

    return read


@pytest.mark.parametrize(("head_repo", "is_from_fork"), [({"full_name": "acme/one"}, False), (None, True)])
def test_a_pr_has_its_branches_and_its_pointers_into_git(read_one, head_repo, is_from_fork):
    history = read_one(
        {"event": "head_ref_force_pushed", "created_at": day(2), "commit_id": "c"},
        base={"ref": "trunk", "sha": "a", "repo": {"full_name": "acme/one"}},
        head={"ref": "fix", "sha": "b", "repo": head_repo},
    )
    [pull] = history.pulls
    assert (pull.base, pull.head, pull.force_pushes) == ("a", "b", [ForcePush(day(2), None, "c")])
    assert (pull.base_branch, pull.head_branch, pull.is_from_fork) == ("trunk", "fix", is_from_fork)
    assert history.default_branch == "trunk"


def test_a_dismissed_review_has_the_state_that_it_was_submitted_with(read_one):
    history = read_one(
        {
            "event": "reviewed",
            "id": 7,
            "state": "dismissed",
            "body": "Yes",
            "submitted_at": day(1),
            "updated_at": day(1),
        },
        {"event": "review_dismissed", "created_at": day(2), "dismissed_review": {"review_id": 7, "state": "approved"}},
    )
    [review] = history.pulls[0].reviews
    assert (review.state, review.text, review.edited_at, review.dismissed_at) == ("APPROVED", "Yes", None, day(2))


def test_a_comment_on_the_diff_appears_when_its_review_is_submitted(read_one):
    comment = {"pull_request_review_id": 7, "path": "a.c", "body": "Why?", "created_at": day(1), "updated_at": day(3)}
    history = read_one({"event": "reviewed", "id": 7, "submitted_at": day(2)}, comments=[comment])
    [found] = history.pulls[0].review_comments
    assert (found.at, found.edited_at, found.path) == (day(2), day(3), "a.c")


def test_the_labels_are_all_that_were_seen(read_one):
    event = {"event": "labeled", "created_at": day(1), "label": {"name": "old", "color": "111111"}}
    history = read_one(event, labels=[{"name": "bug", "color": "ff0000", "description": "A fault"}])
    assert history.labels == [Label("bug", "ff0000", "A fault"), Label("old", "111111")]
