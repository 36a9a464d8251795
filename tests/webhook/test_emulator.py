"""The App's tokens, comments and checks, against an emulator of GitHub that we did not write."""

import json
import subprocess

import pytest
import requests
from support.github import APP_ID
from support.outside import ROOT, program, tool_file
from support.server import private_key
from support.serving import free_port, wait_for

from bot.github.app import App
from bot.github.comments import CommentThread


def emulator_seed():
    app = {
        "app_id": APP_ID,
        "slug": "paretobot",
        "name": "paretobot",
        "private_key": private_key(),
        "permissions": json.loads((ROOT / "examples/app-manifest.json").read_text())["default_permissions"],
        "installations": [{"installation_id": 9, "account": "acme", "repository_selection": "all"}],
    }
    repo = {"owner": "acme", "name": "widgets", "auto_init": True}
    return {
        "tokens": {"owner": {"login": "acme", "scopes": ["repo"]}},
        "github": {"users": [{"login": "acme"}], "repos": [repo], "apps": [app]},
    }


@pytest.fixture
def api_url(tmp_path):
    seed, port = tmp_path / "seed.json", free_port()
    seed.write_text(json.dumps(emulator_seed()))
    command = [program("node"), tool_file("node_modules/.bin/emulate"), "start", "--service", "github"]
    with subprocess.Popen([*command, "--host", "127.0.0.1", "--port", str(port), "--seed", seed]) as server:
        yield f"http://127.0.0.1:{port}"
        server.kill()


def test_a_second_verdict_replaces_the_comment_and_the_check(api_url):
    repo_url = f"{api_url}/repos/acme/widgets"
    owner = requests.Session()
    owner.headers["Authorization"] = "Bearer owner"
    sha = wait_for(lambda: owner.get(f"{repo_url}/branches/main").json()["commit"]["sha"])
    owner.post(f"{repo_url}/git/refs", json={"ref": "refs/heads/topic", "sha": sha}).raise_for_status()
    pull = owner.post(f"{repo_url}/pulls", json={"title": "Title", "head": "topic", "base": "main"}).json()

    app = App(APP_ID, private_key(), api_url)
    repo = app.repository(9, "acme/widgets")
    for word, conclusion in (("regressed", "failure"), ("improved", "success")):
        CommentThread(repo, pull["number"]).upsert_comment("agent", sha, word)
        app.set_check(repo, sha, conclusion, word, word)

    (comment,) = owner.get(f"{repo_url}/issues/{pull['number']}/comments").json()
    (check,) = owner.get(f"{repo_url}/commits/{sha}/check-runs", params={"filter": "all"}).json()["check_runs"]
    assert comment["body"].endswith("improved")
    assert check["conclusion"] == "success"
