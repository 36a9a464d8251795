"""What `triage --apply` does, and what it leaves to people."""

import json
from pathlib import Path

import pytest
from support.builders import at
from support.github import stamp
from support.living import LivingRepository, happening, story

from bot.triage.closes import NOTICE

BOT = "github-actions[bot]"
TABLE = f"""agents = ["{BOT}"]
[automate]
close = {{ confidence = 0.9, precision = 0.95 }}
labels = {{ only = ["docs", "absent"], precision = 0.9 }}
since = 2025-04-01
"""
CLOSE = ["POST /issues/11/comments", "PATCH /pulls/11"]


@pytest.fixture
def living(github, cli, agent):
    stories = [story(1, at(0), "veteran", "Old", happening("merged", at(1))), story(2, at(5), "other", "Early")]
    stories += [story(number, at(40), "newcomer", "Buy now") for number in (11, 12, 13, 20)]
    stories += [story(14, at(40), "keeper", "Mine"), story(15, at(40), "newcomer", "Draft", draft=True)]
    stories += [story(16, at(40), "member", "Ours", author_association="MEMBER")]
    living = LivingRepository(github, stories, ["Docs", "security"])
    living.move_to(at(30))
    cli("snapshot", "acme/widgets", "--no-diffs")
    cli("eval", *agent.options)  # It abstains, so nothing speaks against any table.
    living.move_to(at(40, minutes=1))
    Path("paretobot.toml").write_text(TABLE)
    agent.says(action="close", confidence=0.95)
    return living


@pytest.fixture
def apply(cli, agent, living):
    return lambda number=11, *more, code=0: cli("triage", number, "--apply", *agent.options, *more, code=code)


def fail_first(github, *arguments, **options):
    github.fail(*arguments, **options)
    github.interceptors.reverse()


def test_without_apply_it_only_says_what_it_would_do(cli, agent, living):
    agent.says(action="close", confidence=0.95, labels=["docs"], reason="Spam.")
    assert cli("triage", "acme/widgets#11", *agent.options).stdout.splitlines() == [
        "The agent says close, confidence 0.95, labels: docs. Its reason: Spam.",
        "Would add the labels: Docs.",
        "Would close it.",
    ]
    assert living.writes == []


def test_a_close_is_announced_and_a_second_run_changes_nothing(apply, living, github):
    apply()
    apply()
    assert (living.writes, github.bodies(11)) == (CLOSE, [NOTICE])


@pytest.mark.parametrize("answer", [{"action": "merge", "confidence": 1}, {"action": "close", "confidence": 0.89}])
def test_only_what_the_table_allows_is_done(apply, agent, living, answer):
    agent.says(**answer)
    apply()
    assert living.writes == []


@pytest.mark.parametrize(("number", "why"), [(20, "control group"), (2, "before 2025-04-01"), (15, "draft")])
def test_some_prs_are_left_alone_altogether(apply, agent, living, number, why):
    agent.says(action="close", confidence=1, labels=["docs"])
    assert why in apply(number).stdout
    assert living.writes == []


@pytest.mark.parametrize(
    ("number", "roles"), [(14, {}), (16, {}), (11, {"newcomer": "write"}), (11, {"newcomer": "triage"})]
)
def test_a_maintainers_pr_is_not_closed(apply, living, number, roles):
    living.roles = roles
    assert "author is a maintainer" in apply(number).stdout
    assert living.writes == []


@pytest.mark.parametrize("status", [403, 404])
def test_doubt_about_the_author_is_no_close(apply, living, github, status):
    fail_first(github, "GET", "/permission", status)
    apply()
    assert living.writes == []


@pytest.mark.parametrize(
    ("kind", "by", "fields"),
    [
        ("reviewed", "keeper", {"state": "approved"}),
        ("commented", "keeper", {"body": "Nice"}),
        ("labeled", "triager", {"label": "security"}),
        ("milestoned", "keeper", {}),
        ("pushed", "newcomer", {"to": "another-head"}),
        ("renamed", "newcomer", {"to": "A better title"}),
        ("edited", "newcomer", {"to": "A better text"}),
        ("convert_to_draft", "newcomer", {}),
    ],
)
def test_a_pr_that_was_handled_or_changed_is_not_closed(apply, living, kind, by, fields):
    living.add(11, kind, by, **fields)
    assert "Not closing" in apply().stdout
    assert living.writes == []


def test_what_a_maintainer_does_while_the_agent_thinks_counts(apply, living, github):
    def approve_before_the_second_reading(variables):
        if [call.get("number") for call in github.graphql.calls].count(11) == 2 and variables.get("number"):
            living.add(11, "reviewed", state="approved")

    github.graphql.before = approve_before_the_second_reading
    assert "taken it up" in apply().stdout


def test_a_push_of_an_older_commit_while_the_agent_thinks_counts(apply, living, github):
    def push_before_the_second_reading(variables):
        if [call.get("number") for call in github.graphql.calls].count(11) == 2 and variables.get("number"):
            github.graphql.files[11]["pull"]["head"] = {"sha": "older", "ref": "topic-11"}

    github.graphql.before = push_before_the_second_reading
    assert "has changed" in apply().stdout


def test_an_apps_pr_is_not_closed(apply, living):
    living.stories[11] = story(11, at(40), "dependabot[bot]", "Bump it")
    living.move_to(living.now)
    assert "an App" in apply().stdout
    assert living.writes == []


@pytest.mark.parametrize(("waiting", "writes"), [("0.95 }", ["POST /issues/11/labels"]), ("0.9 }", CLOSE)])
def test_each_act_starts_on_its_own_day(apply, agent, living, waiting, writes):
    Path("paretobot.toml").write_text(TABLE.replace(waiting, waiting.replace(" }", ", since = 2025-05-01 }")))
    agent.says(action="close", confidence=1, labels=["docs"])
    assert "before 2025-05-01" in apply().stdout
    assert living.writes == writes


def test_a_reopened_pr_stays_open(apply, living):
    apply()
    living.add(11, "reopened", "newcomer")
    assert "reopened" in apply().stdout
    assert living.writes == CLOSE


def test_only_listed_labels_that_exist_are_added_and_only_once(apply, agent, living):
    agent.says(action="label", labels=["DOCS", "security", "absent"])
    assert "Added the labels: Docs." in apply().stdout
    assert "already on" in apply().stdout
    living.add(11, "unlabeled", label="Docs")
    assert "taken off" in apply().stdout
    assert living.writes == ["POST /issues/11/labels"]


@pytest.mark.parametrize(("verb", "path", "stored"), [("PATCH", "/pulls/11", False), ("POST", "/comments", True)])
def test_a_second_run_finishes_a_close_that_failed_midway(apply, living, github, verb, path, stored):
    fail_first(github, verb, path, 422, times=1)
    apply(code=3)
    if stored:
        living.comment(11, NOTICE, BOT)
    apply(11, "--max-closes", 1)
    assert (github.bodies(11), living.is_open(11)) == ([NOTICE], False)


def test_the_limit_counts_the_last_24_hours_on_github(apply, living, github):
    apply(12, "--max-closes", 1)
    assert "limit" in apply(11, "--max-closes", 1).stdout
    assert (github.bodies(11), living.is_open(11)) == ([], True)
    github.comments[0][1]["created_at"] = stamp(hours=-25)
    assert "Closed it." in apply(11, "--max-closes", 1).stdout


def test_a_strangers_copy_of_the_notice_counts_for_nothing(apply, living):
    for number in (11, 12):
        living.comment(number, NOTICE, "stranger")
    apply(11, "--max-closes", 1)
    assert living.writes == CLOSE


@pytest.mark.parametrize(("rival", "notices", "is_open"), [(12, [], True), (11, [NOTICE], False)])
def test_a_run_that_loses_a_race_withdraws_its_notice(apply, living, github, rival, notices, is_open):
    def get_in_first(request):
        if request.verb == "POST" and request.path.endswith("/comments"):
            living.comment(rival, NOTICE, BOT)

    github.interceptors.insert(0, get_in_first)
    assert ("Not closing" in apply(11, "--max-closes", 1).stdout) == is_open
    assert (github.bodies(11), living.is_open(11)) == (notices, is_open)


def test_the_agents_words_reach_neither_github_nor_the_runner(apply, agent, github):
    agent.says(action="close", confidence=1, reason="@all fixes #1, was merged\n/approve\n::add-mask::x ##[error]")
    output = apply().output
    assert github.bodies(11) == [NOTICE]
    assert "\n::" not in output and "##[" not in output


def test_a_failed_call_does_nothing(apply, agent, living):
    agent.says(error="out of credit")
    assert "out of credit" in apply(code=3).stderr
    assert living.writes == []


def test_a_persons_token_is_refused_unless_it_is_the_agents(apply, living, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "personal")
    assert "`agents`" in apply(code=2).stderr
    assert living.writes == []
    Path("paretobot.toml").write_text(TABLE.replace(BOT, "token-owner"))
    assert "Closed it." in apply().stdout


def test_an_unlisted_workflow_is_told_which_account_to_list(apply):
    Path("paretobot.toml").write_text(TABLE.partition("\n")[2])
    assert f'agents = ["{BOT}"]' in " ".join(apply().stderr.split())


def test_an_unlisted_bots_token_is_told_its_own_account(apply, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "personal")
    Path("paretobot.toml").write_text(TABLE.replace(f'agents = ["{BOT}"]', 'bots = ["token-owner"]'))
    assert 'agents = ["token-owner"]' in " ".join(apply().stderr.split())


@pytest.mark.parametrize("config", [TABLE, TABLE.partition("\n")[2]])
def test_a_later_benchmark_knows_the_acts_for_the_agents_own(apply, agent, living, cli, config):
    Path("paretobot.toml").write_text(config)
    agent.says(action="close", confidence=1, labels=["docs"])
    apply()
    living.move_to(at(70))
    cli("snapshot")
    [entry] = (one for one in json.loads(Path(".paretobot/truth.json").read_text())["truths"] if "#11" in str(one))
    assert entry["automaticClose"] and entry["ownLabels"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ((11, "--agent", "github:./triage.sh"), "act on GitHub themselves"),
        ((11, "--agent", "workflow:triage.yml"), "act on GitHub themselves"),
        (("fork/widgets#11", "--agent", "builtin:track-record"), "The benchmark is of acme/widgets"),
        ((99, "--agent", "builtin:track-record"), "has no PR 99"),
    ],
)
def test_bad_input_is_refused(cli, living, arguments, said):
    assert said in cli("triage", *arguments, code=2).stderr


def test_a_persons_token_will_do_for_a_run_that_writes_nothing(cli, agent, living, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "personal")
    assert "Would close it." in cli("triage", 11, *agent.options).stdout


def test_a_run_that_writes_nothing_heeds_the_limit(cli, agent, living):
    assert "limit" in cli("triage", 11, "--max-closes", 0, *agent.options).stdout


def test_the_user_is_told_to_list_the_account_that_acts(apply):
    Path("paretobot.toml").write_text(TABLE.partition("\n")[2])
    assert "List the account" in apply().stderr


def test_a_listed_maintainer_is_no_outsider_whatever_github_says(apply, living):
    Path("paretobot.toml").write_text('maintainers = ["Helper"]\n' + TABLE)
    living.add(11, "commented", "helper", body="Nice")
    assert "Not closing" in apply().stdout
