"""A workflow installs and drives the real Claude Code, with every service of the runner on its way."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.actions import build_action
from support.enclosed import OWN_NETWORK
from support.outside import PARETOBOT, ROOT, SEARCH_PATH, TOOLS, program, tool_file
from support.synthetic_repository import make_repository, take_snapshot


@pytest.mark.slow
def test_claude_code_follows_todays_command_with_an_artifact_of_the_forks_head(tmp_path_factory):
    program("act"), program("bwrap"), tool_file("node_modules/.bin/claude")
    folder = tmp_path_factory.mktemp("widgets")
    make_repository(folder)
    take_snapshot(folder, folder / ".paretobot", "--todays-bodies")
    shutil.copytree(Path(__file__).with_name("agents") / "claude", ".", dirs_exist_ok=True)
    env = {"PATH": SEARCH_PATH, "PYTHONPATH": str(ROOT / "tests"), "ANTHROPIC_API_KEY": "synthetic"}
    env |= {"HOME": str(tmp_path_factory.mktemp("home")), "PARETOBOT_TEST_TOOLS": str(TOOLS)}
    command = [PARETOBOT, "eval", folder / ".paretobot", "--agent", "workflow:.github/workflows/claude.yml"]
    command += ["--pr", "3", "--format", "json", f"--action=tools/toolkit={build_action('toolkit', folder)}"]

    printed = subprocess.check_output(
        [*OWN_NETWORK, sys.executable, "-m", "support.scripted_claude", *command], env=env
    )

    # PR 3 got a second commit later, which the agent must not see.
    head = subprocess.check_output(
        ["git", "-C", folder / "clone", "log", "-1", "--format=%s", "pull/3/head^"], text=True
    )
    (unit,) = json.loads(printed)["units"]
    assert (unit["answer"], unit["reason"].split()) == ("close", f"checked out: {head} in the fork: {head}".split())
