"""Held-out PRs, training data and several repositories, from the command line."""

import json
import re
import shutil
from pathlib import Path

import pytest
from msgspec.structs import replace
from support.graphql import FakeGraphQL

from bot.sources.synthetic import synthetic_history
from bot.storage.benchmark import read_snapshot, read_truth

OUT = Path(".paretobot")
ONE = "snapshot", "a/b", "--archive", "one", "--limit", 20
TWO = *ONE, "c/d", "--archive", "two"


@pytest.fixture(autouse=True)
def archives(isolated, monkeypatch):
    Path("one").mkdir()
    Path("two").mkdir()
    monkeypatch.setattr(
        "bot.snapshots.take.read_archive", lambda folder, repo: replace(synthetic_history(200), repo=repo)
    )


def count_held_out(repo="a/b", folder=OUT):
    entries = [entry for entry in read_truth(folder).truths if entry.work_unit_id.startswith(repo)]
    return sum(entry.held_out and hasattr(entry, "action") for entry in entries)


@pytest.mark.parametrize(
    ("options", "count"),
    [([], 6), (["--holdout=0.5"], 10), (["--holdout=10%"], 2), (["--holdout=0"], 0), (["--no-holdout"], 0)],
)
def test_the_share_is_held_out_and_kept_by_a_refresh(cli, options, count):
    cli(*ONE, *options)
    cli("snapshot")
    assert count_held_out() == count


def test_the_snapshot_does_not_depend_on_the_holdout(cli):
    cli(*TWO, "--holdout", 0)
    before = (OUT / "snapshot.json").read_bytes()
    cli("snapshot", "--holdout", "50%", "--holdout-repo", "c/d")
    assert (OUT / "snapshot.json").read_bytes() == before


def test_the_summary_says_what_is_held_out(cli):
    assert re.search(r"6  of a/b, from \d{4}-\d\d-\d\d on", cli(*ONE).stdout)


def test_a_repository_is_held_out_whole(cli):
    cli(*TWO, "--holdout-repo", "C/D")
    assert count_held_out("c/d") == 20
    assert count_held_out("a/b") == 6


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--holdout=30"], "0.3 or 30%"),
        (["--holdout=nan"], "not a share"),
        (["--holdout=100%"], "every PR"),
        (["--holdout-repo=a/b"], "every PR"),
        (["--holdout-repo=x/y"], "not in the benchmark"),
        (["A/B", "--archive=two"], "named twice"),
        (["c/d"], "one --archive for each"),
        (["c/d", "--archive=one"], "given twice"),
        (["--since=2020-01-02", "--until=2020-01-01"], "not before --until"),
    ],
)
def test_options_that_do_not_fit_are_refused(cli, options, said):
    assert said in cli(*ONE, *options, code=2).stderr


def test_the_printed_date_gives_training_data_clear_of_the_benchmark(cli):
    date = re.search(r"--until (\S+)", cli(*ONE).stdout)[1]
    cli(*ONE, "--until", date, "--out", "training")
    assert read_truth(Path("training")).horizon_end < read_truth(OUT).frozen_at
    assert count_held_out(folder=Path("training")) == 0


def test_training_data_does_without_a_repository_that_is_too_young(cli, monkeypatch):
    sizes = {"a/b": 200, "c/d": 0}
    history = synthetic_history(200)
    monkeypatch.setattr(
        "bot.snapshots.take.read_archive",
        lambda folder, repo: replace(history, repo=repo, pulls=history.pulls[: sizes[repo]]),
    )
    assert "left out. c/d has no settled PRs" in cli(*TWO, "--until", "2100-01-01").stderr
    assert read_snapshot(OUT).repositories() == ["a/b"]


def test_training_data_does_not_replace_a_benchmark(cli):
    cli(*ONE)
    assert "another --out" in cli("snapshot", "--until", "2030-01-01", code=2).stderr


def test_the_refresh_of_a_benchmark_without_options_says_that_it_now_holds_out(cli, synthetic):
    shutil.copytree(synthetic, OUT)
    assert "newest 30% of its PRs are held out" in cli(*ONE).stderr


def test_one_repository_is_written_without_a_list(cli):
    cli(*ONE)
    assert "repos" not in json.loads((OUT / "snapshot.json").read_text())


def test_a_repository_that_stays_keeps_its_archive(cli):
    cli(*TWO)
    cli("snapshot", "c/d")
    assert read_truth(OUT).options.archives == ["../two"]


def test_a_table_of_another_repository_gets_a_note(cli):
    Path("paretobot.toml").write_text('[repos."x/y"]\nbots = ["z"]')
    assert "'x/y', which is not in this benchmark" in cli(*TWO).stderr


def test_the_agent_is_told_each_tasks_own_repository(cli):
    cli(*TWO)
    Path("agent.py").write_text('def triage(task):\n    return {"action": "merge", "reason": task["repoFullName"]}\n')
    cli("run", OUT, "--agent", "python:agent:triage", "--out", "answers.jsonl")
    assert '"c/d"' in Path("answers.jsonl").read_text()


def test_several_repositories_are_read_from_github(cli, github, monkeypatch):
    monkeypatch.setenv("GH_TOKEN", "personal")
    opened, ended = "2025-03-02T00:00:00Z", "2025-03-05T00:00:00Z"
    user = {"login": "someone", "type": "User"}
    pull = {"number": 1, "title": "Title", "user": user, "merged_by": user, "base": {"sha": "b"}, "head": {"sha": "h"}}
    pull |= {"created_at": opened, "updated_at": ended, "merged_at": ended, "closed_at": ended}
    fake = FakeGraphQL([{"pull": pull, "events": []}])

    def answer_under_any_name(request):
        variables = request["variables"]
        if "name" in variables:
            fake.name = f"acme/{variables['name']}"
            variables["name"] = "widgets"
        return fake(request)

    github.graphql = answer_under_any_name
    cli("snapshot", "acme/widgets", "acme/gadgets")
    assert [task.work_unit_id for task in read_snapshot(OUT).tasks] == ["acme/widgets#1", "acme/gadgets#1"]
