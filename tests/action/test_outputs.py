"""What a step leaves behind: its outputs, its files and its artifact."""

import os
import re
from pathlib import Path

import pytest
from support.artifacts import files_of
from support.comments import only_comment, verdicts_on
from support.github import FakeGitHub
from support.serving import mounted
from support.workflows import BAD, GOOD, Runner

from bot.action.outputs import check_out_folder
from bot.errors import InputError
from bot.storage.bundle import pack


@pytest.fixture
def regressed(runner):
    runner.push(GOOD)
    return runner.pull_request(7, BAD)


def test_the_outputs_describe_the_verdict(regressed):
    assert regressed.outputs["verdict"] == "regressed"
    assert regressed.outputs["confirmed"] == "true"
    assert regressed.outputs["regressed-actions"] == "merge,close"
    assert regressed.outputs["macro-recall"] == "0.5"
    assert "#issuecomment-" in regressed.outputs["comment-url"]


def test_the_artifact_holds_the_result_and_its_pages(regressed, runner, github):
    files = files_of(github, regressed)
    assert set(files) == {"run.json", "result.json", "report.html", "comment.md"}
    assert files["result.json"] == (runner.workspace / regressed.outputs["result-path"]).read_bytes()


def test_the_signed_upload_url_is_never_shown(regressed):
    assert "signed-secret" not in regressed.shown_log


QUOTA = "insufficient usage to create artifact"
FAILED_UPLOADS = [
    ("/CreateArtifact", 403, QUOTA),
    ("/CreateArtifact", 503, "the service is down"),
    ("/FinalizeArtifact", 400, "the hash is wrong"),
    ("/FinalizeArtifact", 200, "not stored"),
    (r"/blob/\d+/", 403, "403"),
]


def refuse_upload(github, path, status, words):
    reply = status, {"msg": words}
    github.interceptors.append(lambda request: reply if re.search(path, request.path) else None)


@pytest.mark.parametrize(("answers", "code", "verdict"), [(GOOD, 0, "unchanged"), (BAD, 1, "regressed")])
@pytest.mark.parametrize(("path", "status", "words"), FAILED_UPLOADS)
def test_a_prs_verdict_stands_when_its_upload_fails(runner, github, path, status, words, answers, code, verdict):
    runner.push(GOOD)
    refuse_upload(github, path, status, words)
    step = runner.pull_request(7, answers)
    assert step.code == code
    assert verdicts_on(github, 7) == [verdict]
    (warning,) = re.findall("::warning::.*", step.log)
    assert words in warning
    assert "/paretobot accept" in warning
    assert "signed-secret" not in step.shown_log


def test_a_pr_whose_artifacts_name_is_taken_is_told_the_fix(runner, github):
    runner.push(GOOD)
    github.fail("POST", "/CreateArtifact", 409)
    step = runner.pull_request(7, GOOD)
    assert step.code == 0
    assert "its own agent-id" in step.log


@pytest.mark.parametrize(("path", "status", "words"), FAILED_UPLOADS)
def test_a_baseline_whose_upload_fails_is_exit_3_with_githubs_words(runner, github, path, status, words):
    refuse_upload(github, path, status, words)
    step = runner.push(GOOD)
    assert step.code == 3
    assert words in step.log
    assert "signed-secret" not in step.shown_log


def test_full_storage_is_not_called_an_outage(runner, github):
    refuse_upload(github, "/CreateArtifact", 403, QUOTA)
    log = runner.push(GOOD).log
    assert "Delete old artifacts" in log
    assert "recovered" not in log


def test_the_workspaces_owner_gets_all_that_root_wrote(runner):
    if os.geteuid():
        pytest.skip("needs root")
    os.chown(runner.workspace, 1001, 1001)
    runner.pull_request(7, GOOD)
    assert {path.stat().st_uid for path in runner.workspace.glob("paretobot-out/**/*")} == {1001}
    assert (runner.workspace / "paretobot-out").stat().st_uid == 1001


@pytest.mark.parametrize("server", ["https://git.example.test", "https://github.com"])
def test_without_an_artifact_service_the_documented_recipe_gives_the_same_verdict(tmp_path, server):
    """This is the case on Enterprise Server, and in a `run:` step on macOS or Windows."""
    with mounted(FakeGitHub("https://git.example.test", "/api/v3")) as github:
        runner = Runner(github, tmp_path)
        runner.env = {"GITHUB_SERVER_URL": server, "ACTIONS_RESULTS_URL": "", "ACTIONS_RUNTIME_TOKEN": ""}
        pushed = runner.push(GOOD)
        assert pushed.code == 0
        assert github.artifacts == {}

        folder = runner.workspace / pushed.outputs["artifact-path"]
        files = {path.name: path.read_bytes() for path in folder.iterdir()}
        uploaded = github.add_artifact(pushed.run, pushed.outputs["artifact-name"], pack(files))
        uploaded["digest"] = None
        assert runner.pull_request(7, BAD).outputs["verdict"] == "regressed"

        page = (runner.workspace / "paretobot-out/agent/report.html").read_text()
        mentions_github_com = "github.com" in only_comment(github, 7) + page
        assert mentions_github_com == (server == "https://github.com")


def test_a_file_of_the_checkout_is_not_replaced():
    Path("paretobot-out/agent").mkdir(parents=True)
    Path("paretobot-out/agent/report.html").write_text("mine")
    with pytest.raises(InputError, match="already there"):
        check_out_folder("agent")


def test_a_link_in_the_checkout_is_not_followed():
    Path("paretobot-out").symlink_to("docs")
    with pytest.raises(InputError, match="does not follow a link"):
        check_out_folder("agent")
