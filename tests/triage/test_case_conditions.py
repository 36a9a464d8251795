"""Which PRs have a case, and whom it takes for maintainers."""

from pathlib import Path

import pytest
from msgspec.structs import replace
from support.builders import at
from support.commits import Commits
from support.living import LivingRepository, happening, story

from bot.errors import InputError
from bot.formats.references import Reference
from bot.formats.snapshot import Change
from bot.github.client import Client
from bot.github.parallel import open_parallel
from bot.history.timeline import Account
from bot.triage import case
from bot.triage.case import prepare_case, read_committed

FOLDER = Path(".paretobot")


@pytest.fixture
def living(github, cli, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "workflow")
    living = LivingRepository(github, [story(1, at(0), "veteran", "Old", happening("merged", at(1)))])
    living.move_to(at(30))
    cli("snapshot", "acme/widgets", "--no-diffs")
    return living


@pytest.fixture
def committed(living):
    return read_committed(FOLDER, Reference(None, 11))


@pytest.fixture
def prepare(github, living, committed):
    def run(*events, author="newcomer", **fields):
        living.stories[11] = story(11, at(40), author, "New", *events, **fields)
        living.move_to(at(50))
        with open_parallel(Client("workflow", github.origin)) as parallel:
            return prepare_case(parallel, committed, 11, remote=None)

    return run


def test_a_repository_is_named_in_any_case(living):
    assert read_committed(FOLDER, Reference("ACME/Widgets", 11)).repo == "acme/widgets"


def test_another_repository_is_refused(living):
    with pytest.raises(InputError, match="proven only there"):
        read_committed(FOLDER, Reference("acme/gadgets", 11))


def test_a_closed_pr_has_no_case(prepare):
    assert prepare(happening("closed", at(41))) == "it is not open"


def test_a_merged_pr_has_no_case_even_without_a_date_of_closing(prepare):
    assert prepare(merged_at="2025-04-11T00:00:00Z") == "it is not open"


def test_a_deleted_accounts_pr_has_no_case(prepare):
    assert "deleted" in prepare(author="ghost")


def test_a_draft_has_no_case(prepare):
    assert prepare(draft=True) == "it is a draft"


def test_a_pr_that_was_closed_when_it_left_draft_has_no_case(prepare):
    kinds = ("closed", "ready_for_review", "reopened")
    assert prepare(*(happening(kind, at(day)) for day, kind in enumerate(kinds, 41)), draft=True) == "it is a draft"


def test_a_pr_whose_code_is_lost_has_no_case(prepare, committed, tmp_path, monkeypatch):
    repo = Commits(tmp_path / "widgets.git")
    monkeypatch.setattr(case, "git_directory", lambda *_, **__: repo.folder)
    committed.snapshot.tasks[0].change = Change(base="", head="", paths=[], truncated=False, diff_checksum="")
    assert "cannot be recovered" in prepare(base=repo.root, head="f" * 40)


def test_the_head_is_the_one_that_the_task_shows(prepare, committed, tmp_path, monkeypatch):
    repo = Commits(tmp_path / "widgets.git")
    first = repo.add(repo.root, at(39), {"a.py": "a\n"}, "First")
    second = repo.add(first, at(45), {"b.py": "b\n"}, "Second")
    monkeypatch.setattr(case, "git_directory", lambda *_, **__: repo.folder)
    committed.snapshot.tasks[0].change = Change(base="", head="", paths=[], truncated=False, diff_checksum="")
    assert prepare(happening("pushed", at(45), to=second), base=repo.root, head=first).head == first


@pytest.mark.parametrize(("association", "maintainers"), [("NONE", {"keeper"}), ("MEMBER", {"keeper", "newcomer"})])
def test_the_maintainers_are_the_benchmarks_and_an_author_who_is_a_member(prepare, committed, association, maintainers):
    committed.history.accounts["keeper"] = Account("keeper", maintainer_since=at(1))
    assert prepare(author_association=association).maintainers == maintainers


@pytest.mark.parametrize(("known_since", "role"), [(at(1), "maintainer"), (at(46), "first-timer")])
def test_someone_is_a_maintainer_from_the_earliest_date_that_is_known(prepare, committed, known_since, role):
    committed.history.accounts["newcomer"] = Account("newcomer", maintainer_since=known_since)
    assert prepare().task.author_role == role


def test_an_earlier_act_than_the_benchmark_knows_of_counts(prepare, committed, living):
    committed.history.accounts["newcomer"] = Account("newcomer", maintainer_since=at(46))
    living.stories[2] = story(2, at(32), "newcomer", "Own", happening("merged", at(33), "newcomer"))
    assert prepare().task.author_role == "maintainer"


def test_the_task_has_no_more_than_those_of_a_benchmark_from_an_archive(prepare, committed):
    full = prepare().task
    committed.options = replace(committed.options, archives=["archive"])
    assert prepare().task != full


def test_a_benchmark_that_kept_no_options_is_taken_for_one_from_github(prepare, committed):
    full = prepare().task
    committed.options = None
    assert prepare().task == full


def test_the_task_has_no_body_where_the_benchmarks_have_none(prepare, committed):
    committed.snapshot.tasks[0].body = None
    assert prepare(body="Text").task.body is None
