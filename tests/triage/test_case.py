"""`triage` gives the agent the very task that a later benchmark holds."""

from datetime import datetime

import pytest
from support.builders import at
from support.commits import Commits
from support.living import LivingRepository, happening, story

SNAPSHOT = "snapshot", "acme/widgets"


def stories(repo):
    def pull(number, day, author, title, *events, **fields):
        head = repo.add(repo.root, at(day - 0.5), {f"{number}.py": f"{title}\n"}, f"Write {number}")
        return story(number, at(day), author, title, *events, base=repo.root, head=head, **fields)

    def then(kind, day, by="keeper", **fields):
        return happening(kind, at(day), by, **fields)

    draft = pull(13, 41, "veteran", "WIP", then("renamed", 42, "veteran", to="Parser: fix the cache"), draft=True)
    second = repo.add(draft["pull"]["head"]["sha"], at(42), {"more.py": "more\n"}, "Add more")
    third = repo.add(second, at(46), {"late.py": "late\n"}, "Add more, later")
    draft["events"] += [then("pushed", 42, to=second), then("labeled", 42.5, label="bug")]
    draft["events"] += [then("ready_for_review", 44, "veteran"), then("pushed", 46, to=third), then("merged", 50)]
    return [
        pull(1, 0, "veteran", "Add the parser", then("labeled", 0.5, label="bug"), then("merged", 1)),
        pull(2, 1, "veteran", "Drop the cache", then("closed", 2)),
        pull(3, 2, "veteran", "Land it", then("commented", 3, body="Landed in abcdef1"), then("closed", 3)),
        pull(4, 3, "other", "Cache the parser", then("renamed", 43, to="Something else")),
        pull(5, 4, "other", "Fix the cache", then("closed", 42), then("reopened", 47)),
        pull(6, 5, "veteran", "Speed up the parser", then("merged", 35, "newkeeper")),
        pull(7, 6, "other", "Fix the docs", then("closed", 7)),
        story(8, at(7), "other", "It crashes", then("edited", 45, to="Later"), then("closed", 46), kind="issue"),
        pull(11, 40, "newcomer", "Fix the parser", then("edited", 41, to="Gone"), body="Fixes #8, fixes #4, fixes #99"),
        pull(12, 40.5, "keeper", "Fix the parser's docs", then("labeled", 41, label="bug"), then("merged", 42)),
        draft,
        pull(14, 45, "newcomer", "Fix the parser again", then("closed", 49), body="Closes #8"),
        pull(15, 48, "renovate[bot]", "Update the cache"),
    ]


@pytest.fixture
def repo(tmp_path):
    return Commits(tmp_path / "widgets.git")


@pytest.fixture
def living(github, repo):
    return LivingRepository(github, stories(repo))


def later_tasks(cli, agent, living, *options):
    living.move_to(at(70))
    cli(*SNAPSHOT, *options, "--out", "later")
    cli("run", "later", *agent.options, "--jobs", 1, "--out", "answers.jsonl")
    return {number: task for number, task in agent.take_tasks().items() if number > 10}


@pytest.mark.parametrize("with_code", [True, False])
def test_at_a_prs_instant_the_task_is_the_one_that_the_benchmark_later_holds(cli, agent, living, repo, with_code):
    options = ("--clone", repo.folder) if with_code else ("--no-diffs",)
    living.move_to(at(30))
    cli(*SNAPSHOT, *options)
    held = later_tasks(cli, agent, living, *options)
    for number, task in held.items():
        living.move_to(datetime.fromisoformat(task["frozenAt"]))
        cli("triage", number, *agent.options)
    assert agent.take_tasks() == held
    roles = ["first-timer", "maintainer", "contributor", "first-timer", "first-timer"]
    assert [task["authorRole"] for task in held.values()] == roles
    assert (held[13]["authorMergedCount"], held[13]["authorClosedCount"], held[13]["labels"]) == (3, 1, ["bug"])
    assert held[11]["linkedIssues"] and held[11]["similarPulls"] and held[11]["availableLabels"]
    assert ("change" in held[13]) == with_code


def test_days_later_the_task_is_still_that_of_the_instant(cli, agent, living, repo):
    living.move_to(at(30))
    cli(*SNAPSHOT, "--clone", repo.folder)
    held = later_tasks(cli, agent, living, "--clone", repo.folder)
    living.move_to(at(48))
    for number in (11, 13):
        cli("triage", number, *agent.options)
    assert agent.take_tasks() == {number: held[number] for number in (11, 13)}


@pytest.mark.slow
def test_a_backlog_and_a_prolific_author_span_pages(cli, agent, github):
    merged = [story(n, at(0), "author", "Old", happening("merged", at(1))) for n in range(1, 120)]
    merged.append(story(120, at(2), "other", "Newer", happening("merged", at(3))))
    backlog = [story(n, at(25), "other", f"Fix part {n % 7}") for n in range(121, 751)]
    for file in backlog:
        file["pull"]["draft"] = True
    living = LivingRepository(
        github, [*merged, *backlog, story(751, at(40), "author", "Fix part 3", happening("merged", at(41)))]
    )
    living.move_to(at(20))
    cli(*SNAPSHOT, "--no-diffs", "--limit", 2)
    held = later_tasks(cli, agent, living, "--no-diffs", "--since", "2025-04-01")
    living.move_to(at(40))
    github.graphql.queries.clear()
    cli("triage", 751, *agent.options)
    assert agent.take_tasks() == held
    assert len(github.graphql.queries) == 2  # The repository and the PR.
