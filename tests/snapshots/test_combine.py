"""Several repositories in one benchmark."""

import pytest
from support.builders import at, event, pull
from support.commits import Commits

from bot.errors import InputError
from bot.history.select import Criteria
from bot.history.timeline import History
from bot.snapshots.code import CodeSource
from bot.snapshots.combine import combine
from bot.snapshots.freeze import freeze
from bot.snapshots.rules import rules_checksum
from bot.storage.benchmark import attach_diffs, is_benchmark_file, read_snapshot, write_benchmark
from bot.storage.config import parse_config

PARKED = event("labeled", 1, label="parked")


def combined(first, second, config="", **options):
    rules = parse_config(config)
    histories = [History("a/b", at(100), first), History("C/d_e", at(100), second)]
    scope = Criteria(keep_unresolved=True)
    return combine([freeze(history, scope, rules, is_among_several=True, **options) for history in histories], rules)


def actions(made):
    return [entry.action for entry in made.truth.truths]


def test_the_snapshot_lists_its_repositories():
    snapshot = combined([pull()], [pull()]).snapshot
    assert snapshot.repo_full_name == "a/b"
    assert snapshot.repos == ["a/b", "C/d_e"]


def test_an_authors_record_stays_within_a_repository():
    made = combined([pull(merged_at=at(1), merged_by="keeper")], [pull(created_at=at(5))])
    assert made.snapshot.tasks[1].author_merged_count == 0


def test_no_task_has_a_body_if_one_repository_has_none():
    made = combined([pull(body="Known", edits=[])], [pull(body="Today's")])
    assert [task.body for task in made.snapshot.tasks] == [None, None]


def test_a_repositorys_table_holds_for_it_alone_in_any_letter_case():
    made = combined([pull(PARKED)], [pull(PARKED)], '[repos."c/D_E".labels]\nhold = ["parked"]')
    assert actions(made) == ["label", "hold"]


def test_a_repositorys_table_extends_the_top_level():
    rules = parse_config('settle = "first"\nbots = ["x"]\n[repos."a/b"]\nbots = ["y"]').for_repo("A/B")
    assert rules.bots == ["x", "y"]
    assert rules.settle == "first"


@pytest.mark.parametrize(
    "config",
    [
        'repos = ["a/b"]',
        "[repos.b]",
        '[repos."a/b".gate]',
        '[overrides]\n"a/b#1" = "hold"\n[repos."a/b".overrides]\n1 = "close"',
    ],
)
def test_a_bad_table_is_refused(config):
    with pytest.raises(InputError):
        parse_config(config)


def test_a_repositorys_table_counts_among_the_rules():
    assert rules_checksum(parse_config('[repos."a/b"]\nbots = ["y"]')) != rules_checksum(parse_config(""))


def test_an_ambiguous_override_is_refused():
    with pytest.raises(InputError, match="ambiguous"):
        combined([pull()], [pull()], '[overrides]\n1 = "close"')


@pytest.mark.parametrize(("key", "number"), [("2", 2), ('"c/d_e#1"', 1)])
def test_an_override_that_names_one_pr_is_used(key, number):
    made = combined([pull(PARKED)], [pull(PARKED, number=number)], f'[overrides]\n{key} = "Close"')
    assert actions(made) == ["label", "close"]
    assert not any("overrides name no PR" in note for note in made.notes)


def test_a_hint_names_its_repository_and_its_table():
    made = combined([pull()], [pull(PARKED, number=number) for number in range(1, 6)], '[labels]\nhold = ["x"]')
    [hint] = [note for note in made.notes if "It would change" in note]
    assert hint.startswith("C/d_e: ")
    assert 'under [repos."C/d_e".labels] in paretobot.toml:\n    hold = ["parked"]' in hint


@pytest.fixture
def with_diffs(tmp_path):
    repo = Commits(tmp_path / "clone")
    heads = [repo.add(repo.root, at(-1), {"a": text}) for text in ("First\n", "Second\n")]
    pulls = [[pull(base=repo.root, head=head)] for head in heads]
    made = combined(*pulls, code=CodeSource(lambda commits: repo.folder, is_required=True))
    write_benchmark(tmp_path, made.snapshot, made.truth, made.diffs)
    return tmp_path


def test_the_diffs_of_two_prs_with_one_number_stay_apart(with_diffs):
    snapshot = read_snapshot(with_diffs)
    attach_diffs(snapshot, with_diffs)
    assert [task.change.diff.split()[-1] for task in snapshot.tasks] == ["+First", "+Second"]


def test_those_diffs_are_files_of_the_benchmark(with_diffs):
    assert [path for path in with_diffs.glob("diffs/*") if not is_benchmark_file(f"diffs/{path.name}")] == []


def test_the_next_snapshot_removes_those_diffs(with_diffs):
    made = combined([pull()], [pull()])
    write_benchmark(with_diffs, made.snapshot, made.truth, made.diffs)
    assert list(with_diffs.glob("diffs/*.diff")) == []


def test_no_history_has_a_body_if_one_repository_has_none():
    made = combined([pull(body="Known", edits=[])], [pull(body="Today's")])
    assert [one.body for history in made.histories for one in history.pulls] == [None, None]
