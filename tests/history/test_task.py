"""What a task says besides the PR's own text."""

from contextlib import closing

import pytest
from msgspec import to_builtins
from msgspec.structs import replace
from support.builders import at, event, pull

from bot.agents.model.agent import ModelAgent
from bot.agents.model.prompt import Prompt
from bot.formats.snapshot import Change, LinkedIssue, SimilarPull, Size
from bot.history.instant import RepositoryAt
from bot.history.similar import OpenTitles
from bot.history.task import build_task
from bot.history.timeline import Account, ChangedFile, Commit, Edit, History, Issue, Revision
from bot.render.explanation import Dossier, explain_pr
from bot.runs.evaluate import facts_of

CHANGE = Change("base", "head", ["parser.py"], False, "0" * 64, "the diff")
FILES = [ChangedFile("parser.py", "modified", 7, 2), ChangedFile("test.py", "added", 5, 0)]
REVISIONS = [
    Revision(at(0), "base", "head", [Commit("head", at(0), "Ann", "Check the length\n\nIt overflowed.")], FILES),
    Revision(at(11), "base", "later", [Commit("later", at(11), "Ann", "Address the review")], FILES[:1]),
]
OWN = pull(title="Fix the parser", body="Fixes #9", edits=[], head_branch="topic", revisions=REVISIONS)
ISSUE = Issue(9, at(0), "bob", "Crash", "Solved", at(12), edits=[Edit(at(0), "It crashes"), Edit(at(12), "Solved")])


def task(*others, own=OWN, with_body=True, change=CHANGE):
    history = History("acme/widgets", at(99), [own, *others], [ISSUE], {"author": Account("author", at(-20))})
    with closing(OpenTitles(history)) as titles:
        return build_task(RepositoryAt(history, at(10)), 1, titles, with_body=with_body, change=change)


def similar(*others, own=OWN):
    return [other.number for other in task(*others, own=own).similar_pulls]


def test_the_size_and_the_messages_are_those_at_the_instant():
    assert (task().size, task().commit_messages) == (Size(1, 2, 12, 2), ["Check the length\n\nIt overflowed."])


def test_a_task_without_a_change_says_nothing_of_the_code():
    assert (task(change=None).size, task(change=None).commit_messages) == (None, None)


def test_a_linked_issue_is_shown_as_it_stood():
    assert task().linked_issues == [LinkedIssue(9, "Crash", True, [], "It crashes")]


def test_a_task_without_a_body_has_no_linked_issues():
    assert task(with_body=False).linked_issues is None


def test_a_similar_pr_has_the_title_that_it_had():
    renamed = pull(event("renamed", 11, previous_title="Faster parsers"), number=2, title="Withdrawn", author="bob")
    assert task(renamed).similar_pulls == [SimilarPull(2, "Faster parsers", has_same_author=False)]


@pytest.mark.parametrize("fields", [{"closed_at": at(9)}, {"merged_at": at(10)}, {"created_at": at(11)}])
def test_only_an_open_pr_is_similar(fields):
    assert similar(replace(OWN, number=2, events=[]), pull(number=3, title=OWN.title, **fields)) == [2]


@pytest.mark.parametrize("fields", [{"closed_at": at(9)}, {"created_at": at(11)}])
def test_a_word_weighs_by_how_rare_it_is_among_the_open_prs(fields):
    titles = ["Parser docs", "Fix docs", "Fix tests", "One", "Two", "Three", "Four"]
    others = [pull(number=number, title=title) for number, title in enumerate(titles, 2)]
    not_open = [pull(number=number, title="Parser", **fields) for number in range(20, 40)]
    assert similar(*others, *not_open) == [2, 4, 3]


@pytest.mark.parametrize("title", ['"parser', "NOT parser AND", "title: parser*", "NEAR(parser", "-parser^ \0 '"])
def test_a_title_is_never_query_syntax(title):
    assert similar(pull(number=2, title="Parser"), own=pull(title=title)) == [2]


def test_a_title_without_words_is_like_no_other():
    assert similar(pull(number=2, title="..."), own=pull(title="...")) == []


def test_explain_shows_the_context():
    facts = facts_of(task(pull(number=2, title="Parser")), held_out=())
    lines = explain_pr(Dossier(work_unit_id="acme/widgets#1", facts=facts)).sections[0].lines
    assert ["".join(line) for line in lines[1:-1]] == [
        "Author: author, a first-timer, with 0 merged and 0 closed before, and an account 30 days old",
        "Labels: none",
        "Branch: topic into main",
        "A diff, and these paths: parser.py",
        "Size: 12 lines added and 2 removed, in 2 files",
        "Commits: Check the length",
        "Linked issues: #9 Crash",
        "Similar open PRs: #2 Parser",
    ]


def test_a_result_only_counts_a_similar_pr_that_is_held_out():
    facts = facts_of(task(pull(number=2, title="Parser")), {"acme/widgets#2"})
    assert (facts.similar_pulls, facts.similar_held_out) == ({}, 1)


def prompt_for(data, path=None):
    prompt = Prompt(path)
    prompt.prepare([data], [])
    return prompt.text_for(data)


def test_the_default_prompt_shows_the_context_between_its_markers():
    data = to_builtins(task(pull(number=2, title="Parser"))) | {"repoFullName": "acme/widgets", "horizonDays": 14}
    shown = prompt_for(data).partition("<pull_request>")[2].partition("</pull_request>")[0]
    parts = ["first-timer", "30 days", "topic into main", "+12 -2", "It overflowed.", "It crashes", "author: Parser"]
    assert [part for part in parts if part not in shown] == []


def test_a_field_that_a_task_lacks_is_none_in_a_prompt(tmp_path):
    (tmp_path / "prompt.j2").write_text("{{ size is none }} {{ task.size is defined }}")
    assert prompt_for(to_builtins(task(change=None)), tmp_path / "prompt.j2") == "True False"


def test_the_context_does_not_change_the_cache_key_of_a_prompt_that_ignores_it(tmp_path):
    (tmp_path / "prompt.j2").write_text("{{ title }} {{ body }} {{ change }}")
    new = to_builtins(task())
    keys = []
    for data in (new, {key: new[key] for key in ("workUnitId", "title", "body", "change")}):
        agent = ModelAgent("model", tmp_path / "prompt.j2", {}, {})
        agent.prepare([data], [])
        keys.append(agent.input_for(data))
    assert keys[0] == keys[1]
