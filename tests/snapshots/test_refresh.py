"""A benchmark remembers how it was made."""

import shutil
import subprocess
from pathlib import Path

import pytest
from msgspec.json import encode
from msgspec.structs import replace
from support.builders import write_lines
from support.outside import ROOT

from bot.scoring.compare.verdict import compare_results
from bot.snapshots.refresh import plan_snapshot, stored_path
from bot.snapshots.rules import find_path, rules_checksum
from bot.sources.synthetic import synthetic_history
from bot.storage.benchmark import read_snapshot, read_truth
from bot.storage.config import parse_config
from bot.storage.results import read_result

OUT = Path(".paretobot")
NOTICE = "Run `paretobot snapshot"


@pytest.fixture
def make(cli, monkeypatch):
    """Makes a benchmark from an archive that stands for a synthetic history."""
    Path("backup").mkdir()
    monkeypatch.setattr("bot.snapshots.take.read_archive", lambda folder, repo: synthetic_history(64))
    return lambda *options, **more: cli("snapshot", "a/b", "--archive", "backup", *options, **more)


@pytest.fixture
def score(cli):
    def invoke(*options):
        answers = [{"pr": task.number, "action": "merge"} for task in read_snapshot(OUT).tasks]
        return cli("score", OUT, write_lines(Path("answers.jsonl"), answers), *options)

    return invoke


def test_a_bare_snapshot_makes_the_same_benchmark(cli, make):
    make("--todays-bodies", "--limit", 20, "--horizon-days", 10, "--since", "2001-01-01")
    before = (OUT / "truth.json").read_bytes()
    cli("snapshot")
    assert (OUT / "truth.json").read_bytes() == before


def test_a_refresh_finds_its_paths_from_another_folder(cli, make, monkeypatch):
    Path("rules.toml").write_text('settle = "first"')
    make("--config", "rules.toml")
    before = (OUT / "truth.json").read_bytes()
    monkeypatch.chdir(OUT)
    cli("snapshot", "--out", ".")
    assert Path("truth.json").read_bytes() == before


@pytest.mark.parametrize(
    ("option", "said"),
    [
        ("--limit=30", "--limit: 20 → 30"),
        ("--no-limit", "--limit: 20 → not set"),
        ("--no-todays-bodies", "--todays-bodies: on → off"),
        ("--horizon-days=14", "--horizon-days: 10 → 14"),
    ],
)
def test_a_given_option_wins_and_is_named(cli, make, option, said):
    make("--todays-bodies", "--limit", 20, "--horizon-days", 10)
    assert said in cli("snapshot", option).stderr


def test_an_option_beside_its_negation_is_refused(make):
    assert "contradict" in make("--limit", 5, "--no-limit", code=2).stderr


def test_a_bare_snapshot_needs_a_benchmark(cli):
    assert "snapshot OWNER/REPO" in cli("snapshot", code=2).stderr


def test_a_kept_archive_that_is_gone_is_named(cli, make):
    make()
    Path("backup").rmdir()
    assert "--no-archive" in cli("snapshot", code=2).stderr


def test_another_repository_does_not_inherit_the_archive(make):
    make()
    assert plan_snapshot(OUT, {"repos": ["c/d"]}).options.archives == []


def test_paths_are_kept_relative(cli, make):
    cli("snapshot", "a/b", "--archive", Path("backup").resolve())
    assert read_truth(OUT).options.archives == ["../backup"]


def test_a_kept_path_does_not_name_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "alice"))
    stored = stored_path(tmp_path / "alice/backup", OUT)
    assert stored == "~/backup"
    assert find_path(stored, OUT) == tmp_path / "alice/backup"


def test_a_version_1_benchmark_gives_what_its_tasks_show():
    shutil.copytree(ROOT / "tests/formats/1", OUT)
    plan = plan_snapshot(OUT, {})
    assert plan.options.repos == [read_snapshot(OUT).repo_full_name]
    assert plan.options.diffs
    assert "do not show --since, --limit" in plan.notes[1]


@pytest.mark.parametrize("format_", ["text", "json"])
def test_a_score_names_a_known_leak(make, score, format_):
    make("--todays-bodies")
    assert "known leak" in score("--format", format_).output


@pytest.mark.parametrize("format_", ["text", "markdown", "html"])
@pytest.mark.parametrize("command", ["compare", "leaderboard"])
def test_other_displays_name_a_known_leak(cli, make, score, command, format_):
    make("--todays-bodies")
    score("--out", "old.json")
    score("--out", "new.json")
    assert "known leak" in cli(command, "old.json", "new.json", "--format", format_).stdout


def test_the_comment_on_a_refresh_says_what_changed(cli, make, score):
    make("--todays-bodies", "--limit", 20)
    score("--out", "old.json")
    Path("paretobot.toml").write_text('bots = ["robo"]')
    cli("snapshot", "--no-limit", "--no-todays-bodies")
    score("--out", "new.json")
    comment = cli("compare", "old.json", "new.json", "--format", "markdown", "--fail-on", "never").stdout
    assert "`--limit: 20 → not set` and `--todays-bodies: on → off`" in comment
    assert "rules in paretobot.toml" in comment
    assert "baseline's benchmark has a known leak" in comment


def test_score_notices_new_rules_until_a_refresh(cli, make, score):
    make()
    Path("paretobot.toml").write_text('bots = ["robo"]')
    assert NOTICE in score().stderr
    cli("snapshot")
    assert NOTICE not in score().stderr


def test_a_broken_config_does_not_stop_the_report(make, score):
    make()
    Path("paretobot.toml").write_text("bots = [")
    assert "could not be checked" in score("--format", "json").stderr


def test_the_gate_and_the_layout_are_not_rules():
    plain = parse_config('bots = ["a", "b"]')
    other = parse_config('# Ours.\nfail_on = "any"\nBots = ["b", "a"]\n[labels]\nhold = []\n[gate]\nprotect = []')
    assert rules_checksum(plain) == rules_checksum(other)


@pytest.mark.parametrize("text", ['settle = "first"', '[labels]\nhold = ["x"]', '[overrides]\n7 = "close"'])
def test_each_rule_changes_the_checksum(text):
    assert rules_checksum(parse_config(text)) != rules_checksum(parse_config(""))


def test_a_benchmark_without_a_settled_pr_keeps_its_options(make):
    make("--keep-unresolved")
    truth = read_truth(OUT)
    truth.truths = []
    (OUT / "truth.json").write_bytes(encode(truth))
    assert plan_snapshot(OUT, {}).options.keep_unresolved


def test_a_new_benchmark_has_its_unresolved_prs(make):
    make()
    assert len(read_snapshot(OUT).tasks) == 64 > read_truth(OUT).coverage.scoreable


def test_a_benchmark_without_unresolved_prs_stays_so(cli, make):
    make("--no-keep-unresolved")
    cli("snapshot")
    assert len(read_snapshot(OUT).tasks) == read_truth(OUT).coverage.scoreable


@pytest.fixture
def move(cli, make, monkeypatch):
    """Takes a snapshot under another name, of the same synthetic PRs or of others."""

    def invoke(repo, *, title=None, **more):
        history = replace(synthetic_history(64), repo=repo)
        history.pulls = [replace(pull, title=title or pull.title) for pull in history.pulls]
        monkeypatch.setattr("bot.snapshots.take.read_archive", lambda folder, repo: history)
        return cli("snapshot", repo, **more)

    return invoke


@pytest.mark.parametrize(("title", "are_the_same"), [(None, True), ("A fork's own PR", False)])
def test_prs_are_compared_across_a_transfer(make, move, score, title, are_the_same):
    make()
    score("--out", "old.json")
    move("c/b", title=title)
    score("--out", "new.json")
    old, new = read_result(Path("old.json")), read_result(Path("new.json"))
    assert len(compare_results(old, new).pairing.compared) == (len(old.units) if are_the_same else 0)


def test_a_transfer_keeps_the_archive(make, move):
    make()
    move("c/b")
    assert read_truth(OUT).options.archives == ["../backup"]


def test_a_transfer_does_not_drop_overrides(make, move):
    Path("paretobot.toml").write_text('[overrides]\n"a/b#1" = "hold"')
    make()
    assert "write c/b in their keys" in move("c/b", code=2).stderr


def test_a_new_benchmark_gets_code_where_it_can():
    assert plan_snapshot(OUT, {"repos": ["a/b"]}).options.diffs is None


@pytest.fixture
def with_clones(make):
    """A benchmark whose options name two repositories, each with a clone."""
    make()
    truth = read_truth(OUT)
    truth.options = replace(truth.options, repos=["a/b", "c/d"], archives=[], clones=["../b", "../d"])
    (OUT / "truth.json").write_bytes(encode(truth))
    Path("d").mkdir()


def test_a_clone_stays_with_its_repository(with_clones):
    assert plan_snapshot(OUT, {"repos": ["c/d"]}).options.clones == ["../d"]


def test_a_clone_that_is_gone_is_named(cli, with_clones):
    assert "--no-clone" in cli("snapshot", code=2).stderr


def test_a_new_benchmark_without_a_name_is_of_the_checkouts_origin():
    subprocess.run("git init -q && git remote add origin git@github.com:acme/widgets.git", shell=True, check=True)
    assert plan_snapshot(Path(".paretobot"), {}).options.repos == ["acme/widgets"]
