"""Each task's code, read from git as it stood."""

import json
from pathlib import Path

import pytest
from support.builders import at, event, pull
from support.commits import Commits
from support.graphql import FakeGraphQL

from bot.clones.locate import Remote, git_directory
from bot.errors import InputError
from bot.formats.config import Config
from bot.history.rewind import revision_at
from bot.history.select import Criteria
from bot.history.timeline import ChangedFile, ForcePush, History
from bot.snapshots.code import CodeSource
from bot.snapshots.freeze import NO_CHANGE, freeze

GONE = "f" * 40
SNAPSHOT = "snapshot", "acme/widgets"


@pytest.fixture
def repo(tmp_path):
    return Commits(tmp_path / "server/acme/widgets.git")


@pytest.fixture
def first(repo):
    return repo.add(repo.root, at(-1), {"a.py": "as it stood\n"}, "Add a")


def made(repo, *pulls, is_required=True, **scope):
    for one in pulls:
        one.base = one.base or repo.root
    source = CodeSource(lambda commits: repo.folder, is_required)
    return freeze(History("a/b", at(100), list(pulls)), Criteria(keep_unresolved=True, **scope), Config(), code=source)


def change(repo, **fields):
    return made(repo, pull(**fields)).snapshot.tasks[0].change


def test_a_later_commit_and_its_backdated_child_are_not_shown(repo, first):
    later = repo.add(first, at(2), {"b.py": "later\n"})
    backdated = repo.add(later, at(-1), {"c.py": "later\n"})
    assert made(repo, pull(head=backdated)).diffs == made(repo, pull(head=first)).diffs
    assert change(repo, head=backdated).head == first


def test_what_a_later_force_push_brought_is_not_shown(repo, first):
    rewritten = repo.add(repo.root, at(-1), {"a.py": "later\n"})
    assert change(repo, head=rewritten, force_pushes=[ForcePush(at(2), first, rewritten)]).head == first


def test_an_archive_gives_the_head_that_the_last_force_push_left(repo, first):
    pushes = [ForcePush(at(0), None, first), ForcePush(at(2), None, GONE)]
    assert change(repo, head=GONE, force_pushes=pushes).head == first


def test_what_landed_later_does_not_move_the_merge_base(repo, first):
    second = repo.add(first, at(-1), {"b.py": "b\n"})
    landing = repo.add(repo.root, at(3), {"a.py": "as it stood\n"}, merging=first)
    assert change(repo, base=landing, head=second) == change(repo, head=second)


def test_what_was_merged_into_the_pr_is_not_its_change(repo, first):
    main = repo.add(repo.root, at(-2), {"other.py": "x\n"})
    found = change(repo, base=main, head=repo.add(first, at(-1), {"other.py": "x\n"}, merging=main))
    assert (found.base, found.paths) == (main, ["a.py"])


def test_until_finds_the_code_through_later_pointers(repo, first):
    one = pull(head=GONE, force_pushes=[ForcePush(at(50), first)])
    assert made(repo, one, until=at(30)).snapshot.tasks[0].change.head == first


def test_another_open_pr_has_its_code_at_each_tasks_instant(repo, first):
    later = repo.add(first, at(2), {"a.py": None, "b c.py": "as it stood\n", "README": None}, "Move a")
    draft = pull(number=1, draft=True, head=later)
    tasks = [pull(number=number, created_at=at(number - 1), head=first) for number in (2, 4)]
    stored = made(repo, draft, *tasks).histories[0].pulls[0]
    assert revision_at(stored, at(1)).files == [ChangedFile("a.py", "added", 1, 0)]
    assert [commit.message for commit in revision_at(stored, at(3)).commits] == ["Add a", "Move a"]
    assert revision_at(stored, at(3)).files[0] == ChangedFile("README", "removed", 0, 1)


def test_a_renamed_file_has_its_previous_path(repo):
    head = repo.add(repo.root, at(-1), {"README": None, "README.md": "Widgets\n"})
    [revision] = made(repo, pull(head=head)).histories[0].pulls[0].revisions
    assert revision.files == [ChangedFile("README.md", "renamed", 0, 0, "README")]


def test_a_huge_file_does_not_crowd_out_the_rest(repo):
    benchmark = made(repo, pull(head=repo.add(repo.root, at(-1), {"a": "x\n" * 50_000, "z": "last\n"})))
    [diff] = benchmark.diffs.values()
    assert benchmark.snapshot.tasks[0].change.truncated
    assert len(diff) <= 20_000
    assert diff.endswith("+last\n")


def test_settings_and_attributes_do_not_change_the_diff(repo, first, tmp_path, monkeypatch):
    plain = made(repo, pull(head=first)).diffs
    for path in (repo.folder / "info/attributes", tmp_path / "git/attributes"):
        path.parent.mkdir(exist_ok=True)
        path.write_text("* -diff\n")
    repo.git("config", "core.bigFileThreshold", "1")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    assert made(repo, pull(head=first)).diffs == plain


def test_a_pr_with_a_missing_file_is_left_out_alone(repo, first):
    broken = repo.add(repo.root, at(-1), {"b.py": "lost\n"})
    blob = repo.git("rev-parse", f"{broken}:b.py")
    (repo.folder / "objects" / blob[:2] / blob[2:]).unlink()
    benchmark = made(repo, pull(head=broken), pull(number=2, head=first))
    assert [task.number for task in benchmark.snapshot.tasks] == [2]


def test_a_pr_that_was_retargeted_later_has_no_code(repo, first):
    assert made(repo, pull(event("retargeted", 1), head=first), pull(number=2, head=first)).left_out[NO_CHANGE] == 1


@pytest.mark.parametrize(("lost", "tasks", "changes"), [(1, 19, 19), (2, 20, 0)])
def test_by_default_no_task_has_code_if_over_5_percent_lack_it(repo, first, lost, tasks, changes):
    pulls = [pull(number=number, head=GONE if number <= lost else first) for number in range(1, 21)]
    benchmark = made(repo, *pulls, is_required=False)
    assert (len(benchmark.snapshot.tasks), len(benchmark.diffs)) == (tasks, changes)
    assert any(f"unresolved {lost} of 20" in note for note in benchmark.notes)


def test_a_clone_of_another_repository_is_refused(repo):
    with pytest.raises(InputError, match="The code of no PR was found"):
        made(repo, pull(base=GONE, head=GONE))


@pytest.fixture
def live(github, repo, first, tmp_path, monkeypatch):
    """GitHub has two merged PRs, and `live` is the head of the second."""
    monkeypatch.setenv("GH_TOKEN", "personal")
    monkeypatch.setattr("bot.github.login.server_url", lambda api_url: (tmp_path / "server").as_uri())
    opened, merged = (at(day).strftime("%Y-%m-%dT%H:%M:%SZ") for day in (0, 1))
    fields = {"title": "Title", "user": {"login": "author", "type": "User"}, "base": {"sha": repo.root}}
    fields |= {"merged_by": {"login": "keeper", "type": "User"}, "created_at": opened}
    fields |= dict.fromkeys(("updated_at", "merged_at", "closed_at"), merged)
    second = {"sha": first}
    heads = enumerate(({"sha": first}, second), start=1)
    pulls = [{"pull": fields | {"number": number, "head": head}, "events": [], "edits": []} for number, head in heads]
    github.graphql = FakeGraphQL(pulls)
    return second


def diffs():
    return sorted(path.name for path in Path(".paretobot/diffs").glob("*.diff"))


def test_a_new_benchmark_has_code_that_an_agent_is_given(cli, live):
    cli(*SNAPSHOT)
    Path("agent.py").write_text("def triage(task): return {'action': 'merge', 'reason': task['change']['diff']}")
    cli("run", ".paretobot", "--agent", "python:agent:triage", "--out", "p.jsonl")
    assert "+as it stood" in Path("p.jsonl").read_text()


def test_a_benchmark_without_code_stays_so(cli, live):
    cli(*SNAPSHOT, "--no-diffs")
    assert "diffs" not in json.loads(Path(".paretobot/truth.json").read_text())["options"]
    cli("snapshot")
    assert diffs() == []


def test_the_truth_counts_the_prs_that_were_left_out(cli, live):
    live["sha"] = GONE
    assert "merge 1 of 2 (50%)" in cli(*SNAPSHOT, "--diffs").stderr
    assert json.loads(Path(".paretobot/truth.json").read_text())["leftOutForCode"] == 1


def test_a_failed_fetch_gives_a_new_benchmark_without_code(cli, live, repo):
    repo.folder.rename("moved")
    assert "Code is left out" in cli(*SNAPSHOT).stderr


def test_a_failed_fetch_does_not_take_the_code_from_a_benchmark(cli, live, repo):
    cli(*SNAPSHOT)
    repo.folder.rename("moved")
    assert "was not fetched" in cli("snapshot", "--cache-dir", "empty", code=2).stderr
    assert diffs() == ["1.diff", "2.diff"]


def test_the_benchmarks_clone_is_used_where_it_is_there(cli, live, repo, first, tmp_path):
    cli(*SNAPSHOT, "--clone", repo.folder)
    remote = Remote((tmp_path / "nowhere").as_uri(), None, tmp_path / "cache")
    assert git_directory(Path(".paretobot"), "acme/widgets", [first], remote) == repo.folder


def test_the_cache_stands_in_for_a_clone_that_is_not_there(cli, live, repo, first, tmp_path):
    repo.git("clone", "--mirror", str(repo.folder), "clone")
    cli(*SNAPSHOT, "--clone", "clone")
    Path("clone").rename("moved")
    remote = Remote((tmp_path / "server").as_uri(), None, tmp_path / "cache")
    directory = git_directory(Path(".paretobot"), "acme/widgets", [first], remote)
    assert repo.git("--git-dir", str(directory), "show", f"{first}:a.py") == "as it stood"
