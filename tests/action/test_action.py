"""The Action against the fake GitHub, whose traffic is checked against GitHub's OpenAPI description."""

import json
import os
import re
import time
from copy import deepcopy
from io import BytesIO
from zipfile import ZipFile

import pytest
from support.builders import full_entry, write_lines
from support.github import ACCOUNTS, FakeGitHub, fork, stamp
from support.openapi import check_exchange
from support.serving import mounted
from support.workflows import BAD, BETTER, GOOD, SLIP, TRUTHS, Runner

from bot.storage.bundle import pack

BASELINE = "paretobot-baseline-agent"


def artifact_of(fake, step):
    return next(one for one in fake.artifacts.values() if one["workflow_run"]["id"] == step.run["id"])


def files_of(fake, step):
    with ZipFile(BytesIO(fake.blobs[artifact_of(fake, step)["id"]])) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def tamper(fake, step, name, change):
    files, old = files_of(fake, step), artifact_of(fake, step)
    content = json.loads(files[name])
    change(content)
    del fake.artifacts[old["id"]]
    fake.add_artifact(step.run, old["name"], pack(files | {name: json.dumps(content).encode()}))


def rest_calls(fake):
    return [request for request in fake.requests if request.path.startswith(("/repos", "/user"))]


def test_a_push_a_regressing_pr_and_its_fix(runner, github, sleeps):
    pushed = runner.push(GOOD)
    assert (pushed.code, artifact_of(github, pushed)["name"], rest_calls(github)) == (0, BASELINE, [])
    assert pushed.outputs["verdict"] in pushed.summary

    bad = runner.pull_request(7, BAD)
    assert (bad.code, bad.outputs["verdict"], bad.outputs["confirmed"]) == (1, "regressed", "true")
    assert (bad.outputs["regressed-actions"], bad.outputs["macro-recall"]) == ("merge,close", "0.5")
    assert (runner.workspace / bad.outputs["result-path"]).read_bytes() == files_of(github, bad)["result.json"]
    assert set(files_of(github, bad)) == {"run.json", "result.json", "report.html", "comment.md"}
    assert "regressed" in bad.summary and "regressed" in github.bodies(7)[0]
    assert "signed-secret" not in re.sub("::add-mask::.*", "", bad.log)

    github.push_to(7)
    fixed = runner.pull_request(7, BETTER)
    (body,) = github.bodies(7)
    assert (fixed.code, "paretobot: improved" in body) == (0, True)
    assert fixed.outputs["comment-url"] == bad.outputs["comment-url"] != ""
    assert sleeps == []


@pytest.mark.parametrize("token", ["workflow", "app", "personal"])
def test_two_runs_leave_one_comment_in_at_most_eight_requests(runner, github, token):
    for _ in range(250):
        github.add_artifact(github.add_run("push", github.commit("main"), "main"), BASELINE, b"older")
    runner.push(GOOD)
    for answers in (BAD, GOOD):
        runner.pull_request(7, answers, token=token)
        assert len(rest_calls(github)) <= 8
    (body,) = github.bodies(7)
    assert "paretobot: unchanged" in body


@pytest.mark.parametrize("token", ["workflow", "app", "personal"])
def test_a_persons_copy_of_the_marker_is_untouched_even_pages_away(runner, github, token):
    copy = f"<!-- paretobot agent {'0' * 40} -->\nquoted"
    for body in (copy, *["chatter"] * 120):
        github.add_comment(7, body, {"login": "someone", "type": "User"})
    for answers in (BAD, GOOD):
        runner.pull_request(7, answers, token=token)
    assert (len(github.bodies(7)), github.bodies(7)[0]) == (122, copy)


# Baselines.


def test_a_pr_pushed_twice_is_compared_with_main_both_times(runner, github):
    runner.push(GOOD)
    for _ in range(2):
        assert runner.pull_request(7, BAD).outputs["verdict"] == "regressed"
        runner.on_branch("push", BAD, "topic-7", github.pulls[7]["head"]["sha"])  # An unfiltered `on: push`.
        github.push_to(7)


def test_the_base_that_was_tested_is_used_and_named(runner, github):
    runner.push(BAD)
    github.open_pull(7)
    tested = runner.push(GOOD)
    assert runner.pull_request(7, GOOD).outputs["verdict"] == "unchanged"
    assert f"runs/{tested.run['id']}) on {tested.run['head_sha'][:7]}, the base itself" in github.bodies(7)[0]


@pytest.mark.parametrize(
    "made_by", [("pull_request", fork(1)), ("push", fork(1)), ("workflow_run",), ("issue_comment",)]
)
def test_an_untrusted_artifact_on_main_is_skipped(runner, github, made_by):
    poison = files_of(github, runner.push(BAD))
    runner.push(GOOD)
    base = github.commit("main")
    github.add_artifact(github.add_run(made_by[0], base, "main", *made_by[1:]), BASELINE, pack(poison))
    assert runner.pull_request(7, BAD).outputs["verdict"] == "regressed"
    assert "Passed over" in github.bodies(7)[0]


def test_expired_artifacts_fall_back_on_an_ancestor_and_then_on_none(runner, github):
    oldest, gone, flagged = (artifact_of(github, runner.push(answers)) for answers in (GOOD, BAD, BAD))
    flagged["expired"] = True
    del github.blobs[gone["id"]]
    assert runner.pull_request(7, BAD).outputs["verdict"] == "regressed"
    assert "2 commits behind" in github.bodies(7)[0] and github.bodies(7)[0].count("has expired") == 2
    oldest["expired"] = True
    step = runner.pull_request(7, BAD)
    assert (step.code, step.outputs["verdict"]) == (0, "no_baseline")
    assert "To make a baseline" in step.summary and "60.0%" in step.summary
    assert runner.pull_request(7, BAD, fail_on="ANY").code == 1


def test_an_ancestor_is_found_among_many_artifacts_of_another_workflow(runner, github):
    runner.push(GOOD)
    for _ in range(130):
        github.add_artifact(github.add_run("push", github.commit("side"), "main", workflow="x.yml"), BASELINE, b"")
        github.commit("main")
    assert runner.pull_request(7, BAD).outputs["verdict"] == "regressed"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda r: r.update(schemaVersion=2), "schemaVersion"),
        (lambda r: r["report"]["perAction"].pop("hold"), "lacks hold"),
    ],
)
def test_an_unreadable_baseline_is_not_comparable(runner, github, change, cause):
    tamper(github, runner.push(GOOD), "result.json", change)
    step = runner.pull_request(7, GOOD)
    assert (step.code, step.outputs["verdict"], cause in github.bodies(7)[0]) == (1, "not_comparable", True)


def test_a_baseline_that_does_not_match_its_digest_is_not_used(runner, github):
    artifact_of(github, runner.push(GOOD))["digest"] = "sha256:" + "0" * 64
    step = runner.pull_request(7, GOOD)
    assert (step.code, "digest" in step.summary) == (1, True)


def test_a_benchmark_may_be_refreshed_only_on_its_own(runner, github):
    runner.push(GOOD)
    runner.set_truth([*TRUTHS[:-1], "hold", "label"])
    step = runner.pull_request(7, GOOD)
    assert (step.code, "1 PRs added, 0 removed, 1 relabelled" in step.summary) == (1, True)
    github.changed[7] = [".paretobot/truth.json", ".paretobot/diffs/12.diff", "paretobot.toml"]
    step = runner.pull_request(7, GOOD)
    assert (step.code, step.outputs["verdict"]) == (0, "not_comparable")
    github.changed[7].append(".paretobot/prompt.md")
    assert runner.pull_request(7, GOOD).code == 1


# Comments.


def test_a_matrix_keeps_each_agents_comment_and_baseline(runner, github):
    runner.push(GOOD, agent_id="a")
    runner.on_branch("push", BAD, agent_id="ab")
    verdicts = [runner.pull_request(7, GOOD, agent_id=name).outputs["verdict"] for name in ("ab", "a", "A")]
    assert (verdicts, len(github.bodies(7))) == (["regressed", "unchanged", "no_baseline"], 3)


def test_a_run_for_an_older_head_that_ends_last_changes_nothing(runner, github):
    runner.push(GOOD)
    older = deepcopy(github.open_pull(7))
    github.push_to(7)
    runner.pull_request(7, GOOD)
    before = github.bodies(7)
    assert runner.pull_request(7, BAD, pull=older).code == 1
    assert github.bodies(7) == before


@pytest.mark.parametrize("rival_is_newer", [True, False])
def test_two_first_runs_that_race_leave_the_newest_heads_comment(runner, github, rival_is_newer):
    def rival(request):
        if request.verb == "POST" and request.path.endswith("/comments"):
            if rival_is_newer:
                github.push_to(7)
            head = github.pulls[7]["head"]["sha"] if rival_is_newer else "1" * 40
            github.add_comment(7, f"<!-- paretobot agent {head} -->\nrival", ACCOUNTS["workflow"])

    github.interceptors.append(rival)
    runner.pull_request(7, GOOD)
    (body,) = github.bodies(7)
    assert ("rival" in body) == rival_is_newer


@pytest.mark.parametrize("stored", [True, False])
def test_a_502_on_create_leaves_one_comment(runner, github, stored):
    github.fail("POST", "/comments$", 502, times=1, stored=stored)
    assert (runner.pull_request(7, GOOD).code, len(github.bodies(7))) == (0, 1)


def test_comment_modes(runner, github):
    runner.push(GOOD)
    runner.pull_request(7, BAD, comment="never")
    runner.pull_request(7, GOOD, comment="changes")
    assert github.bodies(7) == []
    assert runner.pull_request(7, SLIP, comment="changes").code == 0
    runner.pull_request(7, GOOD, comment="changes")
    assert "paretobot: unchanged" in github.bodies(7)[0]


@pytest.mark.parametrize(
    "inputs", [{"proposals": "absent.jsonl"}, {"proposals": "bad.jsonl"}, {"template": "bad.jsonl"}]
)
def test_a_failure_replaces_an_earlier_green_verdict(runner, github, inputs):
    write_lines(runner.workspace / "full.jsonl", [full_entry(1, subject="named")])
    runner.push(proposals="full.jsonl")
    assert runner.pull_request(7, proposals="full.jsonl").outputs["verdict"] == "unchanged"
    github.push_to(7)
    (runner.workspace / "bad.jsonl").write_text("{{ ##[error]x")
    step = runner.pull_request(7, **{"proposals": "full.jsonl", "fail_on": "never", **inputs})
    (body,) = github.bodies(7)
    assert (step.code, step.outputs["verdict"], "scoring failed" in body) == (2, "error", True)
    assert "##[" not in step.log


# Events.


def test_a_fork_is_gated_without_writing_and_commented_on_afterwards(runner, github):
    runner.push(GOOD)
    for number in (7, 8):
        github.open_pull(number, fork(number), "patch-1")
    step = runner.pull_request(8, BAD)
    assert (step.code, step.log.count("::warning::"), github.comments) == (1, 1, [])
    assert "regressed" in step.summary and step.outputs["verdict"] == "regressed"

    tamper(github, step, "run.json", lambda record: record.update(prNumber=7, number=7))
    tamper(github, step, "result.json", lambda result: result["report"]["macro"].update(recall=0.987))
    github.files["own.j2"] = '{% extends "comment.md.j2" %}{% block footer %}from main{% endblock %}'
    (runner.workspace / "own.j2").write_text("from the fork")
    assert runner.workflow_run(step.run, template="own.j2").code == 0
    (body,) = github.bodies(8)
    assert ("regressed" in body, "self-reported" in body, "from main" in body) == (True, True, True)
    assert "98.7" not in body and github.bodies(7) == []


def test_a_forks_oversized_or_missing_artifact_never_leaves_a_green_verdict(runner, github):
    runner.push(GOOD)
    github.open_pull(7, fork(1))
    for damage in (lambda one: one.update(size_in_bytes=2**27), lambda one: github.artifacts.pop(one["id"])):
        github.push_to(7)
        runner.workflow_run(runner.pull_request(7, GOOD).run)
        assert "paretobot: unchanged" in github.bodies(7)[0]
        github.push_to(7)
        step = runner.pull_request(7, GOOD)
        damage(artifact_of(github, step))
        runner.workflow_run(step.run)
        (body,) = github.bodies(7)
        assert re.search("paretobot: (error|pending)", body)


def test_dependabot_is_gated_without_writing(runner, github):
    runner.push(GOOD)
    runner.env["GITHUB_ACTOR"] = "dependabot[bot]"
    step = runner.pull_request(7, GOOD, token="read-only")
    assert (step.code, "read-only" in step.log) == (0, True)
    runner.workflow_run(step.run)
    assert "self-reported" not in github.bodies(7)[0]


def test_a_fork_without_a_key_is_not_evaluated_until_a_maintainer_runs_it(runner, github, synthetic):
    runner.push(GOOD)
    head = github.open_pull(7, fork(1))["head"]["sha"]
    step = runner.pull_request(7, agent="openai:model", benchmark=synthetic)
    assert (step.code, step.outputs["verdict"]) == (0, "not_evaluated")
    runner.workflow_run(step.run)
    assert "not evaluated" in github.bodies(7)[0] and f"{head}:refs/heads/paretobot/pr-7" in github.bodies(7)[0]
    assert runner.on_branch("workflow_dispatch", BAD, "paretobot/pr-7", head).code == 1
    (body,) = github.bodies(7)
    assert "paretobot: regressed" in body


def test_a_merge_group_is_gated_against_its_base_with_no_comment(runner, github):
    runner.push(GOOD)
    assert (runner.merge_group(7, BAD).code, runner.merge_group(7, GOOD).code, github.comments) == (1, 0, [])


def test_a_manual_run_on_a_prs_branch_compares_from_the_merge_base(runner, github):
    runner.push(GOOD)
    head = github.open_pull(7)["head"]
    runner.push(BAD)
    step = runner.on_branch("workflow_dispatch", BAD, head["ref"], head["sha"])
    assert (step.code, artifact_of(github, step)["name"]) == (1, "paretobot-result-agent")
    assert "regressed" in github.bodies(7)[0]


@pytest.mark.parametrize("event", ["workflow_dispatch", "schedule"])
def test_a_manual_or_scheduled_run_on_main_renews_the_baseline(runner, event):
    runner.push(BAD)
    runner.on_branch(event, GOOD)
    assert runner.pull_request(7, GOOD).outputs["verdict"] == "unchanged"


def test_a_manual_run_for_a_pr_judges_its_stored_answers_against_its_own_base(runner, github):
    tested = github.branches["main"]
    assert runner.pull_request(7, BAD).outputs["verdict"] == "no_baseline"
    runner.on_branch("push", GOOD, sha=tested)
    runner.push(BAD)
    stored = len(github.artifacts)
    step = runner.on_branch("workflow_dispatch", GOOD, pr_number="7")
    assert (step.code, step.outputs["verdict"], len(github.artifacts)) == (0, "regressed", stored)
    assert "paretobot: regressed" in github.bodies(7)[0]


def test_an_empty_payload_falls_back_on_the_ref(runner, github):
    runner.push(GOOD)
    head = github.open_pull(7)["head"]
    merge = github.commit("merge", github.branches["main"], head["sha"])
    runner.step(github.add_run("pull_request", head["sha"], head["ref"]), merge, "refs/pull/7/merge", {}, BAD)
    assert "regressed" in github.bodies(7)[0]


def test_bad_usage_is_explained(runner):
    assert "workflow_run" in runner.on_branch("pull_request_target", GOOD).log
    for inputs, said in (({"fail_on": "sometimes"}, "fail-on"), ({"agent": "builtin:always-merge"}, "exactly one")):
        step = runner.push(GOOD, **inputs)
        assert (step.code, said in step.log) == (2, True)


# Platforms.


def test_a_secondary_limit_is_waited_out_and_an_hour_is_not(runner, github, sleeps):
    runner.push(GOOD)
    github.fail("GET", "/runs$", 403, times=1, message="You have exceeded a secondary rate limit")
    assert (runner.pull_request(7, GOOD).code, sleeps) == (0, [60])
    spent = {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 3600)}
    github.fail("GET", "", 403, headers=spent, message="API rate limit exceeded")
    step = runner.pull_request(7, GOOD)
    assert (step.code, sleeps, "at most 120 s" in step.log) == (3, [60], True)


@pytest.mark.parametrize(
    "path", ["/git/commits/", "/runs$", "/artifacts$", "/zip$", "^/blob/", "/comments$", "^/twirp"]
)
def test_an_outage_is_exit_3_after_bounded_retries(runner, github, sleeps, path):
    runner.push(GOOD)
    github.fail(".*", path, 503)
    step = runner.pull_request(7, GOOD, fail_on="never")
    assert (step.code, step.outputs.get("verdict") != "no_baseline", sum(sleeps) < 60) == (3, True, True)
    assert "signed-secret" not in re.sub("::add-mask::.*", "", step.log + step.summary)


def test_a_missing_permission_is_named_with_its_yaml(runner, github):
    step = runner.pull_request(7, GOOD, token="read-only")
    assert (step.code, "permissions:%0A  pull-requests: write" in step.log) == (0, True)
    github.fail("GET", "/actions/", 403)
    step = runner.pull_request(7, GOOD)
    assert (step.code, "permissions:\n  actions: read" in step.log) == (3, True)


def test_the_workspaces_owner_gets_all_that_root_wrote(runner):
    if os.geteuid():
        pytest.skip("needs root")
    os.chown(runner.workspace, 1001, 1001)
    runner.pull_request(7, GOOD)
    assert {path.stat().st_uid for path in runner.workspace.glob("paretobot-out/**/*")} == {1001}
    assert (runner.workspace / "paretobot-out").stat().st_uid == 1001


@pytest.mark.parametrize("server", ["https://git.example.test", "https://github.com"])
def test_without_an_artifact_service_the_documented_recipe_gives_the_same_verdict(tmp_path, server):
    """Enterprise Server, and a `run:` step on macOS or Windows."""
    with mounted(FakeGitHub("https://git.example.test", "/api/v3")) as github:
        runner = Runner(github, tmp_path)
        runner.env = {"GITHUB_SERVER_URL": server, "ACTIONS_RESULTS_URL": "", "ACTIONS_RUNTIME_TOKEN": ""}
        pushed = runner.push(GOOD)
        assert (pushed.code, github.artifacts) == (0, {})
        files = {
            path.name: path.read_bytes() for path in (runner.workspace / pushed.outputs["artifact-path"]).iterdir()
        }
        github.add_artifact(pushed.run, pushed.outputs["artifact-name"], pack(files))["digest"] = None
        assert runner.pull_request(7, BAD).outputs["verdict"] == "regressed"
        page = (runner.workspace / "paretobot-out/agent/report.html").read_text()
        assert ("github.com" in github.bodies(7)[0] + page) == (server == "https://github.com")


def test_a_baseline_file_replaces_the_artifact(runner, github):
    (runner.workspace / "base.json").write_bytes(files_of(github, runner.push(GOOD))["result.json"])
    runner.push(BAD)
    assert runner.pull_request(7, BAD, baseline="base.json").outputs["verdict"] == "regressed"
    assert runner.pull_request(7, BAD, baseline="absent.json").outputs["verdict"] == "no_baseline"


def test_the_openapi_check_catches_mistakes():
    good = (
        "GET",
        "/repos/a/b/issues/1/comments",
        (("per_page", "100"),),
        b"",
        200,
        json.dumps([{"created_at": stamp()}]),
    )
    check_exchange(*good)
    for index, wrong in ((1, "/repos/a/b/remarks"), (2, (("size", "1"),)), (5, '[{"id": "1"}]'), (5, '[{"text": ""}]')):
        with pytest.raises(Exception):  # noqa: B017 - each mistake fails in its own way
            check_exchange(*good[:index], wrong, *good[index + 1 :])


# What must never leave a green verdict or a passing gate.


def test_a_refresh_in_a_merge_queue_does_not_hide_the_pr_ahead_of_it(runner, github):
    runner.push(GOOD)
    github.changed = {7: ["agent.py"], 8: [".paretobot/truth.json"]}
    ahead = runner.merge_group(7, BAD).run["head_sha"]
    runner.set_truth([*TRUTHS, "hold"])
    assert (runner.merge_group(8, GOOD).code, runner.merge_group(8, BAD, ahead).code) == (0, 1)


def test_missing_proposals_without_secrets_are_not_evaluated_and_do_not_pass(runner, github):
    runner.push(GOOD)
    head = github.open_pull(7, fork(1))["head"]["sha"]
    step = runner.pull_request(7, proposals="absent.jsonl")
    assert (step.code, step.outputs["verdict"]) == (1, "not_evaluated")
    runner.workflow_run(step.run)
    runner.on_branch("workflow_dispatch", GOOD, "paretobot/pr-7", head)
    runner.workflow_run(runner.pull_request(7, proposals="absent.jsonl").run)
    (body,) = github.bodies(7)
    assert "paretobot: unchanged" in body


def test_a_failure_that_names_no_agent_is_taken_over_by_the_first_result(runner, github):
    write_lines(runner.workspace / "full.jsonl", [full_entry(1, subject="named")])
    runner.pull_request(7, proposals="absent.jsonl")
    runner.pull_request(7, proposals="full.jsonl")
    (body,) = github.bodies(7)
    assert "no_baseline" in body


def test_a_bad_input_replaces_an_earlier_verdict(runner, github):
    runner.pull_request(7, GOOD)
    github.push_to(7)
    step = runner.pull_request(7, GOOD, jobs=0)
    (body,) = github.bodies(7)
    assert (step.code, step.outputs["verdict"], "`jobs`" in body) == (2, "error", True)


def test_the_companion_retracts_what_it_cannot_renew(runner, github):
    github.open_pull(7, fork(1))
    for name in "ab":
        runner.workflow_run(runner.pull_request(7, GOOD, agent_id=name).run)
    github.push_to(7)
    runner.workflow_run(runner.pull_request(7, GOOD, agent_id="a").run)
    assert ["pending" in body for body in github.bodies(7)] == [False, True]
    github.push_to(7)
    runner.workflow_run(runner.pull_request(7, GOOD, agent_id="a").run, template="absent.j2")
    assert ["absent.j2" in body for body in github.bodies(7)] == [True, True]
