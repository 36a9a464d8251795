"""What the bot does about each delivery, with its jobs run in the test's own thread."""

import json
from functools import partial

import pytest
from support.github import APP_ID, fork, stamp
from support.outside import ROOT, tool_file
from support.server import commented, finished, payload, private_key
from support.workflows import BAD, GOOD, TRUTHS

from bot.github.app import TOKEN_PERMISSIONS, App
from bot.webhook.database import Database
from bot.webhook.handlers import handle
from bot.webhook.jobs import EVENTS, route
from bot.webhook.routes import is_signed

QUIET = {"fail_on": "never", "comment": "never"}


@pytest.fixture
def app(github):
    return App(APP_ID, private_key(), github.origin)


@pytest.fixture
def deliver(app, tmp_path):
    database = Database(f"sqlite:///{tmp_path}/bot.sqlite")

    def work(event, body):
        jobs = list(filter(None, [route(event, body)]))
        for job in jobs:
            jobs += handle(job, app, database)

    yield work
    database.engine.dispose()


@pytest.fixture
def propose(runner, deliver):
    """Runs the read-only workflow on a PR, and tells the bot."""

    def run(number, answers):
        step = runner.pull_request(number, answers, **QUIET)
        deliver(*finished(step.run))
        return step.run

    return run


def conclusion(github, sha):
    (check,) = (check for check in github.checks if check["head_sha"] == sha)
    return check["conclusion"], check["output"]["title"]


def verdicts(github, number):
    return [body for body in github.bodies(number) if body.startswith("<!-- paretobot agent")]


def test_the_signature_matches_githubs_published_vector():
    signature = "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"
    signed = partial(is_signed, b"It's a Secret to Everybody")
    assert [signed(b"Hello, World!", signature), signed(b"Hello", signature), signed(b"", "é")] == [True, False, False]


def test_a_forks_pr_gets_one_comment_and_one_check(runner, github, deliver, propose):
    runner.push(GOOD)
    github.open_pull(7, fork(1))
    old = propose(7, BAD)
    deliver(*finished(old))
    assert conclusion(github, old["head_sha"]) == ("failure", "regressed")
    github.push_to(7)
    deliver("pull_request", payload("synchronize", pull_request=github.pulls[7]))
    assert "pending" in verdicts(github, 7)[0]
    new = propose(7, GOOD)
    deliver(*finished(old))
    (body,) = github.bodies(7)
    assert ("unchanged" in body, "self-reported" in body) == (True, True)
    assert conclusion(github, new["head_sha"]) == ("success", "unchanged")


def test_with_the_action_commenting_too_there_is_one_comment(runner, github, deliver):
    deliver(*finished(runner.pull_request(7, GOOD).run))
    runner.pull_request(7, GOOD)
    assert len(github.bodies(7)) == 1


def test_a_new_baseline_gives_waiting_prs_their_verdict(runner, github, deliver, propose):
    head = propose(7, BAD)["head_sha"]
    assert conclusion(github, head) == ("neutral", "no_baseline")
    deliver(*finished(runner.on_branch("push", GOOD).run))
    assert (conclusion(github, head), "regressed" in github.bodies(7)[0]) == (("failure", "regressed"), True)


def test_settings_come_from_the_default_branch(runner, github, deliver, propose):
    runner.push(GOOD)
    github.files |= {"paretobot.toml": 'fail-on = "never"\ntemplate = "t.j2"', "t.j2": "Ours: {{ verdict }}"}
    head = propose(7, BAD)["head_sha"]
    assert (conclusion(github, head)[0], "Ours: regressed" in github.bodies(7)[0]) == ("success", True)
    github.files["t.j2"] = "{{ broken syntax }}"
    deliver("check_run", payload("rerequested", check_run={"head_sha": head}))
    assert conclusion(github, head) == ("failure", "error")
    assert "t.j2:1" in github.checks[0]["output"]["summary"]


def test_a_refresh_passes_and_a_failed_run_does_not(runner, github, deliver, propose):
    runner.push(GOOD)
    runner.set_truth([*TRUTHS, "hold"])
    github.open_pull(7)
    github.changed[7] = [".paretobot/truth.json"]
    assert conclusion(github, propose(7, GOOD)["head_sha"]) == ("success", "not_comparable")
    head = propose(8, ["nonsense"])["head_sha"]
    deliver(*commented(github, 8, "/paretobot accept anyway"))
    assert conclusion(github, head) == ("failure", "error")


def test_accept_holds_for_one_head_and_only_from_a_writer(runner, github, deliver, propose):
    runner.push(GOOD)
    head = propose(7, BAD)["head_sha"]
    deliver(*commented(github, 7, "/paretobot accept please", "stranger"))
    assert (conclusion(github, head)[0], github.reactions) == ("failure", set())
    command = commented(github, 7, "/paretobot accept @team agreed")
    deliver(*command)
    assert (conclusion(github, head), len(github.reactions)) == (("success", "regressed (accepted)"), 1)
    (body,) = verdicts(github, 7)
    assert "paretobot: regressed" in body and "`keeper` accepted this trade: `@\u200bteam agreed`" in body

    late = commented(github, 7, "/paretobot accept the commit that I saw")
    github.push_to(7)
    run = propose(7, BAD)
    run["created_at"] = stamp(minutes=1)
    deliver(*command)
    deliver(*late)
    assert conclusion(github, run["head_sha"])[0] == "failure"
    assert "newer than that comment" in github.bodies(7)[-1]


def test_merge_groups_inherit_only_the_losses_that_were_accepted(runner, github, deliver, propose):
    def group(number, answers, base=None):
        run = runner.merge_group(number, answers, base, **QUIET).run
        deliver(*finished(run))
        return run["head_sha"], conclusion(github, run["head_sha"])[0]

    runner.set_truth([*TRUTHS, *["hold"] * 9])
    holds = ["hold"] * 9
    runner.push(GOOD + holds)
    propose(7, BAD + holds)
    propose(8, GOOD + holds)
    assert group(7, BAD + holds)[1] == "failure"
    deliver(*commented(github, 7, "/paretobot accept worth it"))
    first, outcome = group(7, BAD + holds)
    assert (outcome, group(8, BAD + holds, first)[1]) == ("success", "success")
    assert (group(8, BAD + ["label"] * 9, first)[1], group(8, BAD + holds)[1]) == ("failure", "failure")


def test_explain_help_and_rerun_answer_once(runner, github, deliver, propose):
    runner.push(GOOD)
    propose(7, BAD)
    for text, said in (
        ("/paretobot explain #31", "Maintainers: **close**\n- Baseline: **close** \n- This PR: **merge**"),
        ("/paretobot explain 999", "not among"),
        ("/Paretobot HELP", "/paretobot accept REASON"),
        ("/paretobot accept", "Give the reason"),
    ):
        command, before = commented(github, 7, text), len(github.comments)
        deliver(*command)
        deliver(*command)
        assert (len(github.comments) - before, said in github.bodies(7)[-1]) == (1, True)
    github.comments.clear()
    deliver(*commented(github, 7, "Try /paretobot rerun"))
    assert verdicts(github, 7) == []
    deliver(*commented(github, 7, "/paretobot rerun\r\nthanks"))
    assert len(verdicts(github, 7)) == 1


def test_only_deliveries_that_never_succeeded_are_asked_for_again(app, github):
    attempts = [("a", 202, 0), ("b", 502, 0), ("a", 0, 1), ("b", 0, 1), ("c", 200, 2), ("d", 0, 4)]
    github.deliveries = [
        {"id": index, "guid": guid, "status_code": status, "delivered_at": stamp(days=-age)}
        for index, (guid, status, age) in enumerate(attempts)
    ]
    assert (app.redeliver_failures(), github.redelivered) == (1, [1])


def test_every_example_payload_is_handled(github, deliver):
    events = json.loads(tool_file("node_modules/@octokit/webhooks-examples/api.github.com/index.json").read_text())
    jobs = set()
    for event in events:
        for example in event["examples"]:
            route(event["name"], json.dumps(example).encode())
            if event["name"] in EVENTS:  # The same payload again, as if for a repository that the fake has.
                example["repository"]["full_name"], example["installation"] = "acme/widgets", {"id": 9}
                github.open_pull(example.get("number", 1))
                deliver(event["name"], json.dumps(example).encode())
                jobs.add(type(route(event["name"], json.dumps(example).encode())).__name__)
    assert jobs >= {"RunFinished", "CheckPull", "RecheckCommit"}


def test_the_manifest_grants_what_the_bot_uses_and_no_more():
    manifest = json.loads((ROOT / "examples/app-manifest.json").read_text())
    assert manifest["default_permissions"] == TOKEN_PERMISSIONS | {"issues": "read", "metadata": "read"}
    assert set(manifest["default_events"]) == set(EVENTS)


def test_a_run_that_lost_a_leg_fails_the_check_unless_its_own_gate_failed_it(runner, github, deliver):
    runner.push(GOOD)
    for number, answers, inputs, title in ((7, GOOD, QUIET, "error, unchanged"), (8, BAD, {}, "regressed")):
        run = runner.pull_request(number, answers, **inputs).run
        run["conclusion"] = "failure"
        deliver(*finished(run))
        assert (conclusion(github, run["head_sha"]), len(github.bodies(number))) == (("failure", title), 1)


def test_an_acceptance_does_not_cover_what_came_later(runner, github, deliver, propose):
    github.files["paretobot.toml"] = 'fail-on = "any"'
    head = propose(7, BAD)["head_sha"]
    deliver(*commented(github, 7, "/paretobot accept no baseline yet"))
    assert conclusion(github, head)[0] == "success"
    deliver(*finished(runner.on_branch("push", GOOD).run))
    assert conclusion(github, head) == ("failure", "regressed")


def test_a_retargeted_pr_loses_its_verdict(runner, github, deliver, propose):
    runner.push(GOOD)
    head = propose(7, GOOD)["head_sha"]
    github.pulls[7]["base"]["ref"] = "release"
    deliver("pull_request", payload("edited", pull_request=github.pulls[7], changes={"base": {}}))
    assert (conclusion(github, head), "another base" in github.bodies(7)[0]) == (("failure", "error"), True)
